# Needs Neo4j Enterprise or Aura, with change capture on:
#   ALTER DATABASE neo4j SET OPTION txLogEnrichment "FULL"
connectors:
  products:
    source:
      kind: neo4j
      url: neo4j://localhost:7687
      password: ${NEO4J_PASSWORD}
      changeCapture: true
      projections:
        - name: products
          label: Product
          key: sku
          # A change to a tag or a supplier reaches the products that these patterns lead to it from.
          cypher: |
            RETURN n {
              .*,
              tags: COLLECT { MATCH (n)-[:TAGGED]->(t:Tag) RETURN t.name ORDER BY t.name },
              suppliers: COLLECT { MATCH (n)<-[:SUPPLIES]-(s:Supplier) RETURN s.name ORDER BY s.name }
            } AS doc
    sink: { kind: opensearch, url: 'http://localhost:9200', index: catalog }
