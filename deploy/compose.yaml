# A floor on one machine. docs/deploy.md has the steps.
name: croupier

x-confined: &confined
  restart: unless-stopped
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: local

x-service: &service
  <<: *confined
  image: croupier
  pull_policy: never
  init: true
  networks: [floor, database]
  stop_grace_period: 30s
  healthcheck:
    test: [CMD, croupier-probe, ready, "1"]
    interval: 5s
    timeout: 5s
    start_period: 2m
  depends_on:
    migrate: {condition: service_completed_successfully}

x-settings: &settings
  CROUPIER_KEYS: /secrets
  CROUPIER_TLS_CERT: /secrets/server.pem
  CROUPIER_TLS_KEY: /secrets/server.key
  CROUPIER_TLS_CA: /secrets/ca.pem
  # The authority that the NATS client trusts.
  SSL_CERT_FILE: /secrets/ca.pem
  CROUPIER_METRICS: 0.0.0.0:9464
  CROUPIER_DEALER: dealer:7461
  CROUPIER_WALLET: wallet:7462
  CROUPIER_EVALUATOR: evaluator:7463
  CROUPIER_AUDITOR: auditor:7464
  # From deploy/.env. Tracing is off until an endpoint is set; see docs/tracing.md.
  OTEL_EXPORTER_OTLP_ENDPOINT: "${OTEL_EXPORTER_OTLP_ENDPOINT:-}"
  OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: "${OTEL_EXPORTER_OTLP_TRACES_ENDPOINT:-}"
  OTEL_EXPORTER_OTLP_PROTOCOL: "${OTEL_EXPORTER_OTLP_PROTOCOL:-}"
  OTEL_EXPORTER_OTLP_HEADERS: "${OTEL_EXPORTER_OTLP_HEADERS:-}"
  OTEL_TRACES_SAMPLER: "${OTEL_TRACES_SAMPLER:-}"
  OTEL_TRACES_SAMPLER_ARG: "${OTEL_TRACES_SAMPLER_ARG:-}"
  OTEL_RESOURCE_ATTRIBUTES: "${OTEL_RESOURCE_ATTRIBUTES:-}"

x-dealer: &dealer
  <<: *service
  command: [serve, dealer]
  env_file: [secrets/dealer.env]
  volumes: ["./secrets/dealer:/secrets:ro", "archive:/archive:ro"]
  networks:
    floor: {aliases: [dealer]}
    database: {}
  # Compose stops in the reverse order, so the last hands are settled and signed.
  depends_on:
    wallet: {condition: service_healthy}
    evaluator: {condition: service_healthy}

x-dealer-settings: &dealer-settings
  <<: *settings
  CROUPIER_POSTGRES_DSN: postgresql://croupier_dealer@postgres:5432/croupier
  CROUPIER_GRPC: 0.0.0.0:7461
  CROUPIER_SEEDS: /seeds
  CROUPIER_ARCHIVE: /archive

# Only `docker compose run` starts these. They are root, since the vault is private to your user and
# the volumes to the image's.
x-upkeep: &upkeep
  <<: *confined
  profiles: [upkeep]
  image: croupier
  pull_policy: never
  restart: "no"
  init: true
  user: "0:0"
  # A backup goes to stdout, and must not be copied into a log.
  logging:
    driver: none

x-upkeep-settings: &upkeep-settings
  CROUPIER_ADMIN_DSN: postgresql://croupier@postgres:5432/croupier
  CROUPIER_CHECKPOINTS: /checkpoints
  CROUPIER_ARCHIVE: /archive

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    # An error's details quote the row, which may hold personal details.
    command: [postgres, --log_error_verbosity=terse, --jit=off, --max_wal_size=2GB]
    env_file: [secrets/postgres.env]
    environment:
      POSTGRES_USER: croupier
      POSTGRES_DB: croupier
      POSTGRES_INITDB_ARGS: --data-checksums --auth-host=scram-sha-256
    volumes: ["postgres:/var/lib/postgresql/data"]
    networks: [database]
    shm_size: 256m
    stop_grace_period: 1m
    healthcheck:
      # Over TCP, since the first start runs a passing server on the socket alone.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=croupier]
      interval: 2s
      start_period: 2m

  nats:
    <<: *confined
    image: nats:2.15-alpine
    command: [nats-server, --config, /etc/nats/nats.conf]
    volumes: ["./nats:/etc/nats:ro", "./secrets/nats:/secrets:ro", "nats:/data"]
    networks: [floor]
    ports: ["127.0.0.1:4222:4222"]

  migrate:
    <<: *confined
    image: croupier
    pull_policy: build
    build: {context: .., dockerfile: deploy/Dockerfile}
    restart: "no"
    command: [deploy, migrate, /secrets/passwords.json]
    env_file: [secrets/migrate.env]
    environment:
      CROUPIER_ADMIN_DSN: postgresql://croupier@postgres:5432/croupier
    volumes: ["./secrets/migrate:/secrets:ro"]
    networks: [database]
    depends_on:
      postgres: {condition: service_healthy}

  backup:
    <<: *upkeep
    entrypoint: [croupier, backup, "-", --folder, /vault]
    cap_add: [DAC_OVERRIDE]
    env_file: [secrets/migrate.env]
    environment: *upkeep-settings
    volumes: ["./secrets/vault:/vault:ro", "checkpoints:/checkpoints:ro", "archive:/archive:ro"]
    networks: [database]
    depends_on:
      postgres: {condition: service_healthy}

  restore:
    <<: *upkeep
    entrypoint: [croupier-restore, /vault]
    cap_add: [DAC_OVERRIDE, CHOWN, FOWNER]
    # The dealer's NATS user, and then the administrator's password for Postgres.
    env_file: [secrets/dealer.env, secrets/migrate.env]
    environment:
      <<: *upkeep-settings
      SSL_CERT_FILE: /vault/tls/ca.pem
    volumes: ["./secrets/vault:/vault", "checkpoints:/checkpoints", "archive:/archive"]
    networks: [floor, database]
    depends_on:
      postgres: {condition: service_healthy}
      nats: {condition: service_started}

  evaluator:
    <<: *service
    command: [serve, evaluator]
    env_file: [secrets/evaluator.env]
    environment:
      <<: *settings
      CROUPIER_POSTGRES_DSN: postgresql://croupier_evaluator@postgres:5432/croupier
      CROUPIER_GRPC: 0.0.0.0:7463
    volumes: ["./secrets/evaluator:/secrets:ro"]

  auditor:
    <<: *service
    command: [serve, auditor]
    env_file: [secrets/auditor.env]
    environment:
      <<: *settings
      CROUPIER_POSTGRES_DSN: postgresql://croupier_auditor@postgres:5432/croupier
      CROUPIER_GRPC: 0.0.0.0:7464
      CROUPIER_CURRENCY: "${CURRENCY:-}"
      CROUPIER_CHECKPOINTS: /checkpoints
      CROUPIER_ARCHIVE: /archive
    volumes: ["./secrets/auditor:/secrets:ro", "checkpoints:/checkpoints", "archive:/archive:ro"]
    ports: ["7464:7464"]

  archiver:
    <<: *service
    command: [archive, --watch]
    env_file: [secrets/archiver.env]
    environment:
      CROUPIER_POSTGRES_DSN: postgresql://croupier_archiver@postgres:5432/croupier
      CROUPIER_KEYS: /secrets
      SSL_CERT_FILE: /secrets/ca.pem
      CROUPIER_CHECKPOINTS: /checkpoints
      CROUPIER_ARCHIVE: /archive
      CROUPIER_ARCHIVE_KEEP: "${ARCHIVE_KEEP:-30d}"
    volumes: ["./secrets/archiver:/secrets:ro", "checkpoints:/checkpoints:ro", "archive:/archive"]
    # It serves nothing. The auditor's metrics say whether it keeps up.
    healthcheck: {disable: true}

  wallet:
    <<: *service
    command: [serve, wallet]
    env_file: [secrets/wallet.env]
    environment:
      <<: *settings
      CROUPIER_POSTGRES_DSN: postgresql://croupier_wallet@postgres:5432/croupier
      CROUPIER_GRPC: 0.0.0.0:7462
      CROUPIER_SEEDS: /seeds
      # Left empty, they keep the gaming day that the floor has.
      CROUPIER_TIME_ZONE: "${TIME_ZONE:-}"
      CROUPIER_DAY_CUT_OFF: "${DAY_CUT_OFF:-}"
      CROUPIER_ARCHIVE: /archive
    volumes: ["./secrets/wallet:/secrets:ro", "archive:/archive:ro"]
    ports: ["7462:7462"]
    depends_on:
      auditor: {condition: service_started}

  # A dealer sends a terminal on to the table's own dealer, so each has a port of its own.
  dealer-0:
    <<: *dealer
    environment:
      <<: *dealer-settings
      CROUPIER_ADVERTISE: ${FLOOR_HOST:?put it in deploy/.env}:7461
    ports: ["7461:7461"]

  dealer-1:
    <<: *dealer
    environment:
      <<: *dealer-settings
      CROUPIER_ADVERTISE: ${FLOOR_HOST:?put it in deploy/.env}:7471
    ports: ["7471:7461"]

  console:
    <<: *service
    command: [serve, console]
    env_file: [secrets/console.env]
    environment:
      <<: *settings
      CROUPIER_POSTGRES_DSN: postgresql://croupier_console@postgres:5432/croupier
      CROUPIER_GRPC: 127.0.0.1:7465
      CROUPIER_HTTP: 0.0.0.0:7460
    volumes: ["./secrets/console:/secrets:ro"]
    ports: ["7460:7460"]
    # It follows the dealers' advertised addresses, as any terminal does.
    extra_hosts: ["${FLOOR_HOST:?put it in deploy/.env}:host-gateway"]

  prometheus:
    <<: *confined
    image: prom/prometheus:v3.5.0
    command:
      - --config.file=/etc/prometheus/compose.yml
      - --storage.tsdb.path=/prometheus
      - --storage.tsdb.retention.time=90d
      - --storage.tsdb.retention.size=8GB
    volumes:
      - ./prometheus:/etc/prometheus:ro
      - ./secrets/prometheus:/secrets:ro
      - prometheus:/prometheus
    networks: [floor, monitoring]
    ports: ["127.0.0.1:9090:9090"]

  # `croupier deploy secrets --alerts-to` makes its settings.
  alertmanager:
    <<: *confined
    image: prom/alertmanager:v0.28.1
    command:
      - --config.file=/secrets/alertmanager.yml
      - --storage.path=/alertmanager
      - --web.listen-address=0.0.0.0:9093
      - --cluster.listen-address=
    volumes: ["./secrets/alertmanager:/secrets:ro", "alertmanager:/alertmanager"]
    networks: [monitoring]
    ports: ["127.0.0.1:9093:9093"]

  grafana:
    <<: *confined
    image: grafana/grafana:12.1.0
    env_file: [secrets/grafana.env]
    environment:
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_PLUGINS_PREINSTALL_DISABLED: "true"
    volumes:
      - ./grafana/datasource.yaml:/etc/grafana/provisioning/datasources/datasource.yaml:ro
      - ./grafana/provider.yaml:/etc/grafana/provisioning/dashboards/provider.yaml:ro
      - ./grafana/dashboards:/etc/grafana/dashboards:ro
      - grafana:/var/lib/grafana
    networks: [monitoring]
    ports: ["127.0.0.1:3000:3000"]

networks:
  floor: {}
  database: {internal: true}
  monitoring: {}

volumes:
  postgres: {}
  nats: {}
  checkpoints: {}
  archive: {}
  prometheus: {}
  alertmanager: {}
  grafana: {}
