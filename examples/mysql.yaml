# Streams two tables of MySQL or MariaDB into OpenSearch. Each order carries its customer, items and tags.
connectors:
  orders:
    source:
      kind: mysql
      url: mysql://keelsync:${SHOP_PASSWORD}@localhost:3306/shop
      tables:
        - products
        - name: orders
          columns: [id, status, total]
          where: status <> 'draft'
          fields:
            ship.city: JSON_VALUE(address, '$.city')
          embed:
            customer: { table: customers, columns: [name, email] }
            tags: { table: tags, through: order_tags, value: name }
            pieces: { table: order_items, aggregate: SUM(quantity) }
            items:
              table: order_items
              orderBy: quantity desc
              embed:
                product: { table: products, columns: [name] }
    sink: { kind: opensearch, url: 'http://localhost:9200', index: 'shop-{table}' }
