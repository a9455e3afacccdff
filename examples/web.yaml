connectors:
  manual:
    source:
      kind: web
      urls: [https://docs.example.com/manual/]
      sitemaps: [https://docs.example.com/sitemap.xml]
      include: ['/manual/**']
      exclude: ['/manual/archive/**']
      rateLimit: 5
    sink: { kind: opensearch, url: 'http://localhost:9200', index: manual }
    schedule: 1h
