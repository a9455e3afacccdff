# The whole stack on one machine: `docker compose up`. Its passwords are public and some of its
# servers have none, so every port is published on loopback only.
#
#   KEELSYNC_PROJECT=./mine docker compose up    use ./mine/keelsync.yaml, and ./mine/.env if present
#   docker compose --profile neo4j up            add neo4j; also elasticsearch, redis, mysql, mongodb and s3
#   docker compose exec worker keelsync status   run any command
#
# The Temporal UI is at http://localhost:8233 and the dashboard at http://localhost:8787. Sign in
# to the dashboard with any name, and KEELSYNC_DASHBOARD_TOKEN (see below) as the password.
name: keelsync

x-keelsync: &keelsync
  build: .
  init: true
  env_file:
    - path: ${KEELSYNC_PROJECT:-./examples/compose}/.env
      required: false
  environment: &environment
    KEELSYNC_STATE_URL: postgres://postgres:keelsync-dev@postgres/keelsync
    SAMPLE_SHOP_URL: postgres://postgres:keelsync-dev@postgres/shop
    TEMPORAL_ADDRESS: temporal:7233
    TEMPORAL_UI_URL: http://localhost:8233
  volumes:
    - type: bind
      source: ${KEELSYNC_PROJECT:-./examples/compose}
      target: /project
      read_only: true
  depends_on:
    apply: { condition: service_completed_successfully }
  restart: unless-stopped

x-healthcheck: &healthcheck
  interval: 5s
  timeout: 10s
  retries: 5
  start_period: 3m

services:
  apply:
    <<: *keelsync
    command: [apply]
    restart: 'no'
    depends_on:
      temporal: { condition: service_healthy }
      postgres: { condition: service_healthy }
      opensearch: { condition: service_healthy }
      elasticsearch: { condition: service_healthy, required: false }
      neo4j: { condition: service_healthy, required: false }
      redis: { condition: service_healthy, required: false }
      mysql: { condition: service_healthy, required: false }
      mongodb: { condition: service_healthy, required: false }
      s3: { condition: service_healthy, required: false }

  worker:
    <<: *keelsync
    command: [worker, --probe-host, 127.0.0.1, --probe-port, '8788']
    stop_grace_period: 1m
    healthcheck:
      <<: *healthcheck
      test:
        - CMD
        - node
        - -e
        - "fetch('http://127.0.0.1:8788/readyz').then(({ ok }) => process.exit(ok ? 0 : 1))"

  dashboard:
    <<: *keelsync
    command: [dashboard, --host, 0.0.0.0, --port, '8787']
    environment:
      <<: *environment
      KEELSYNC_DASHBOARD_TOKEN: ${KEELSYNC_DASHBOARD_TOKEN:-keelsync-dev-dashboard-token}
    ports: ['127.0.0.1:8787:8787']

  # Temporal's development server, which includes the UI.
  temporal:
    image: temporalio/temporal:1.7.3
    command: server start-dev --ip 0.0.0.0 --db-filename /home/temporal/temporal.db
    ports: ['127.0.0.1:7233:7233', '127.0.0.1:8233:8233']
    # No other folder belongs to the image's user.
    volumes: ['temporal:/home/temporal']
    restart: unless-stopped
    healthcheck:
      <<: *healthcheck
      test: [CMD, temporal, workflow, count, --address, '127.0.0.1:7233']

  # Holds the state store, and the sample database `shop`.
  postgres:
    image: postgres:18
    command: postgres -c wal_level=logical -c max_slot_wal_keep_size=10GB
    environment:
      POSTGRES_DB: keelsync
      POSTGRES_PASSWORD: keelsync-dev
    ports: ['127.0.0.1:5432:5432']
    volumes:
      - postgres:/var/lib/postgresql
      - ./examples/compose/shop.sql:/docker-entrypoint-initdb.d/shop.sql:ro
    restart: unless-stopped
    healthcheck:
      <<: *healthcheck
      # Over TCP, which stays closed until the first start has loaded shop.sql.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, postgres]

  opensearch:
    image: opensearchproject/opensearch:3.5.0
    environment:
      discovery.type: single-node
      DISABLE_INSTALL_DEMO_CONFIG: 'true'
      DISABLE_SECURITY_PLUGIN: 'true'
      OPENSEARCH_JAVA_OPTS: -Xms1g -Xmx1g
    ports: ['127.0.0.1:9200:9200']
    volumes: ['opensearch:/usr/share/opensearch/data']
    restart: unless-stopped
    healthcheck: &search-healthcheck
      <<: *healthcheck
      test: [CMD, curl, -fs, 'http://127.0.0.1:9200/_cluster/health?wait_for_status=yellow']

  elasticsearch:
    profiles: [elasticsearch]
    image: elasticsearch:8.19.21
    environment:
      discovery.type: single-node
      xpack.security.enabled: 'false'
      ES_JAVA_OPTS: -Xms1g -Xmx1g
    ports: ['127.0.0.1:9201:9200']
    volumes: ['elasticsearch:/usr/share/elasticsearch/data']
    restart: unless-stopped
    healthcheck: *search-healthcheck

  neo4j:
    profiles: [neo4j]
    image: neo4j:5.26-community
    environment:
      NEO4J_AUTH: neo4j/keelsync-dev
    ports: ['127.0.0.1:7474:7474', '127.0.0.1:7687:7687']
    volumes: ['neo4j:/data']
    restart: unless-stopped
    healthcheck:
      <<: *healthcheck
      test: [CMD, cypher-shell, -u, neo4j, -p, keelsync-dev, RETURN 1]

  redis:
    profiles: [redis]
    image: valkey/valkey:9
    command: valkey-server --appendonly yes
    ports: ['127.0.0.1:6379:6379']
    volumes: ['redis:/data']
    restart: unless-stopped
    healthcheck:
      <<: *healthcheck
      test: [CMD, valkey-cli, ping]

  # mysql://root:keelsync-dev@mysql/shop. The binary log is on, and by row, unless it is told otherwise.
  mysql:
    profiles: [mysql]
    image: mysql:8.4
    command: --gtid-mode=ON --enforce-gtid-consistency=ON
    environment:
      MYSQL_DATABASE: shop
      MYSQL_ROOT_PASSWORD: keelsync-dev
    ports: ['127.0.0.1:3306:3306']
    volumes: ['mysql:/var/lib/mysql']
    restart: unless-stopped
    healthcheck:
      <<: *healthcheck
      # Over TCP, which stays closed until the first start has made the database.
      test: [CMD, mysqladmin, ping, --host, 127.0.0.1, --password=keelsync-dev]

  # mongodb://mongodb/shop?replicaSet=rs0, or from the host mongodb://localhost/shop?directConnection=true.
  mongodb:
    profiles: [mongodb]
    image: mongo:8
    command: mongod --replSet rs0 --bind_ip_all
    ports: ['127.0.0.1:27017:27017']
    volumes: ['mongodb:/data/db']
    restart: unless-stopped
    healthcheck:
      <<: *healthcheck
      # Change streams need a replica set, which the first check makes of this one server.
      test:
        - CMD
        - mongosh
        - --quiet
        - --eval
        - >-
          if (!db.hello().setName) rs.initiate({ _id: 'rs0', members: [{ _id: 0, host: 'mongodb:27017' }] });
          quit(db.hello().isWritablePrimary ? 0 : 1)

  # The endpoint is http://s3:9000, with the access key keelsync and the secret key keelsync-dev.
  s3:
    profiles: [s3]
    image: minio/minio:RELEASE.2025-09-07T16-13-09Z
    # A folder under /data is a bucket.
    entrypoint:
      [sh, -c, 'mkdir -p /data/handbook && exec minio server /data --console-address :9001']
    environment:
      MINIO_ROOT_USER: keelsync
      MINIO_ROOT_PASSWORD: keelsync-dev
      MINIO_UPDATE: 'off'
    ports: ['127.0.0.1:9000:9000', '127.0.0.1:9001:9001']
    volumes: ['s3:/data']
    restart: unless-stopped
    healthcheck:
      <<: *healthcheck
      test: [CMD, mc, ready, local]

volumes:
  temporal:
  postgres:
  opensearch:
  elasticsearch:
  neo4j:
  redis:
  mysql:
  mongodb:
  s3:
