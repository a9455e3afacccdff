# Streams two collections into OpenSearch. SHOP_URL is like mongodb://host/shop?replicaSet=rs0.
connectors:
  shop:
    source:
      kind: mongodb
      url: ${SHOP_URL}
      collections:
        - name: orders
          filter: { status: { $ne: draft }, placedAt: { $gte: { $date: '2024-01-01T00:00:00Z' } } }
          mappings:
            properties:
              total: { type: scaled_float, scaling_factor: 100 }
        - name: users
          filter: { active: true }
          project: { password: 0 }
          ids: plain
    sink: { kind: opensearch, url: 'http://localhost:9200', index: 'shop-{table}' }
