# The whole stack on one host. Run ./prepare first; docs/containers.md has the steps.
name: flashsale

x-daemon: &daemon
  image: localhost/flashsale
  pull_policy: never
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  # A daemon drains for at most ten seconds.
  stop_grace_period: 15s
  ulimits: { nofile: 65536 }

x-shared: &shared
  FLASHSALE_REDIS_URL: redis://:${REDIS_PASSWORD:?run ./prepare first}@redis:6379
  FLASHSALE_TRUSTED_PROXIES: 172.29.7.10/32

services:
  redis:
    image: docker.io/library/redis:7.2
    restart: unless-stopped
    command: [redis-server, /etc/flashsale.conf, --requirepass, "${REDIS_PASSWORD}"]
    volumes:
      - ../redis.conf:/etc/flashsale.conf:ro
      - redis:/data

  postgres:
    image: docker.io/library/postgres:17
    restart: unless-stopped
    shm_size: 256mb
    environment:
      POSTGRES_USER: flashsale
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes:
      - postgres:/var/lib/postgresql/data

  worker:
    <<: *daemon
    build: ../..
    command: [flashsale-worker]
    environment:
      FLASHSALE_REDIS_URL: redis://:${REDIS_PASSWORD}@redis:6379
      FLASHSALE_DATABASE_URL: postgres://flashsale:${POSTGRES_PASSWORD}@postgres/flashsale
      FLASHSALE_ADMIN_TOKEN: ${ADMIN_TOKEN}
      FLASHSALE_ORDERS_TOKEN: ${ORDERS_TOKEN}
      FLASHSALE_URL: ${URL}
      FLASHSALE_STOREFRONT_URL: ${STOREFRONT_URL:-}
    ports: ["127.0.0.1:8081:8081"]
    depends_on: [redis, postgres]
    healthcheck:
      test: [CMD, curl, -fsS, "http://127.0.0.1:8081/readyz"]
      interval: 5s

  edge:
    <<: *daemon
    command: [flashsale, edge]
    environment:
      <<: *shared
      FLASHSALE_SECRET: ${SECRET}
      FLASHSALE_SHOP_SECRET: ${SHOP_SECRET}
      FLASHSALE_METRICS_LISTEN: 0.0.0.0:9080
    # nginx looks a name up only once, so what it calls has a fixed address.
    networks: { default: { ipv4_address: 172.29.7.11 } }
    depends_on: [worker]
    healthcheck:
      test: [CMD, curl, -fsS, "http://127.0.0.1:8080/readyz"]
      interval: 5s

  storefront:
    <<: *daemon
    profiles: [storefront]
    command: [flashsale, storefront]
    env_file: local/storefront.env
    environment:
      <<: *shared
      FLASHSALE_URL: ${URL}
      FLASHSALE_STOREFRONT_URL: ${URL}
      FLASHSALE_ADMIN_URL: http://worker:8081
      FLASHSALE_SHOP_SECRET: ${SHOP_SECRET}
      FLASHSALE_ORDERS_TOKEN: ${ORDERS_TOKEN}
      FLASHSALE_STOREFRONT_METRICS_LISTEN: 0.0.0.0:9082
    networks: { default: { ipv4_address: 172.29.7.12 } }
    depends_on: [edge]

  nginx:
    image: docker.io/library/nginx:1.28
    restart: unless-stopped
    ports: ["443:443"]
    ulimits: { nofile: 65536 }
    volumes:
      - ./local/nginx.conf:/etc/nginx/nginx.conf:ro
      - ./local/tls:/etc/ssl/flashsale:ro
    tmpfs: [/var/cache/flashsale]
    networks:
      default:
        ipv4_address: 172.29.7.10
        # The storefront calls the edge at its public address.
        aliases: ["${HOST}"]
    depends_on: [edge]

  prometheus:
    image: docker.io/prom/prometheus:v3.5.0
    profiles: [monitoring]
    restart: unless-stopped
    configs:
      - { source: prometheus, target: /etc/prometheus/prometheus.yml }
    volumes:
      - ../alerts.yml:/etc/prometheus/alerts.yml:ro
      - prometheus:/prometheus

  grafana:
    image: docker.io/grafana/grafana:12.1.0
    profiles: [monitoring]
    restart: unless-stopped
    ports: ["127.0.0.1:3000:3000"]
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD}
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/flashsale.json
    configs:
      - { source: grafana, target: /etc/grafana/provisioning/datasources/prometheus.yml }
    volumes:
      - ../grafana.json:/etc/flashsale.json:ro

configs:
  prometheus:
    content: |
      global: { scrape_interval: 5s }
      rule_files: [alerts.yml]
      scrape_configs:
        - job_name: worker
          authorization: { credentials: "${ADMIN_TOKEN}" }
          static_configs: [{ targets: ["worker:8081"] }]
        - job_name: edge
          static_configs: [{ targets: ["edge:9080"] }]
        - job_name: storefront
          static_configs: [{ targets: ["storefront:9082"] }]
  grafana:
    content: |
      apiVersion: 1
      datasources:
        - name: Prometheus
          type: prometheus
          access: proxy
          url: http://prometheus:9090
          isDefault: true
          jsonData: { timeInterval: 5s }

networks:
  default:
    ipam:
      config:
        - { subnet: 172.29.7.0/24, ip_range: 172.29.7.128/25 }

volumes:
  redis:
  postgres:
  prometheus:
