connectors:
  handbook:
    source:
      kind: s3
      bucket: handbook
      prefix: docs/
      exclude: ['drafts/**']
      # For AWS, leave out endpoint. To use the worker's own role or profile, leave out the keys.
      endpoint: http://localhost:9000
      auth:
        type: sigv4
        region: eu-north-1
        accessKeyId: ${S3_ACCESS_KEY_ID}
        secretAccessKey: ${S3_SECRET_ACCESS_KEY}
    sink: { kind: opensearch, url: 'http://localhost:9200', index: handbook }
    schedule: 15m
