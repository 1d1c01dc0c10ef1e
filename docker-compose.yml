# Temporal on Postgres, its UI, Weaviate, workers and the web app. See docs/deployment.md.
name: doggedly

x-patience: &patience
  interval: 5s
  timeout: 5s
  retries: 12
  start_period: 60s

services:
  postgres:
    image: postgres:18.1
    restart: unless-stopped
    environment:
      POSTGRES_USER: doggedly
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-doggedly}
    ports: ["127.0.0.1:5432:5432"]
    volumes: ["postgres:/var/lib/postgresql"]
    healthcheck:
      <<: *patience
      test: [CMD, pg_isready, --host=127.0.0.1, --username=doggedly]

  # Creates its own two databases and the namespace "default".
  temporal:
    image: temporalio/auto-setup:1.29.1
    restart: unless-stopped
    environment:
      DB: postgres12
      DB_PORT: 5432
      POSTGRES_SEEDS: postgres
      POSTGRES_USER: doggedly
      POSTGRES_PWD: ${POSTGRES_PASSWORD:-doggedly}
      TEMPORAL_VERSION_CHECK_DISABLED: "true"
    ports: ["127.0.0.1:7233:7233"]
    depends_on:
      postgres: {condition: service_healthy}
    healthcheck:
      <<: *patience
      test: [CMD, temporal, operator, namespace, describe, -n, default, --address, "temporal:7233"]

  temporal-ui:
    image: temporalio/ui:2.43.3
    restart: unless-stopped
    environment:
      TEMPORAL_ADDRESS: temporal:7233
      TEMPORAL_NOTIFY_ON_NEW_VERSION: "false"
    ports: ["127.0.0.1:8233:8080"]
    depends_on:
      temporal: {condition: service_healthy}
    healthcheck:
      <<: *patience
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8080/"]

  weaviate:
    image: semitechnologies/weaviate:1.39.0
    restart: unless-stopped
    command: [--host=0.0.0.0, --port=8080, --scheme=http]
    environment:
      DISABLE_TELEMETRY: "true"
      AUTHENTICATION_ANONYMOUS_ACCESS_ENABLED: "true"
      AUTOSCHEMA_ENABLED: "false"
      CLUSTER_HOSTNAME: weaviate
      PERSISTENCE_DATA_PATH: /var/lib/weaviate
    ports: ["127.0.0.1:8080:8080", "127.0.0.1:50051:50051"]
    volumes: ["weaviate:/var/lib/weaviate"]
    healthcheck:
      <<: *patience
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8080/v1/.well-known/ready"]

  worker: &doggedly
    build: .
    restart: unless-stopped
    init: true
    stop_grace_period: 320s
    env_file:
      - {path: .env, required: false}
    environment: &stores
      TEMPORAL_ADDRESS: temporal:7233
      DOGGEDLY_DATABASE_URL: postgresql://doggedly:${POSTGRES_PASSWORD:-doggedly}@postgres/doggedly
      WEAVIATE_URL: http://weaviate:8080
      WEAVIATE_GRPC_PORT: 50051
      # Paths in .env are the host's.
      DOGGEDLY_HOME: /home/doggedly
      DOGGEDLY_CACHE_DIR: /cache
      LOG_DIR: ""
    volumes: ["models:/cache"]
    deploy:
      replicas: 2
    depends_on:
      postgres: {condition: service_healthy}
      temporal: {condition: service_healthy}
      # Runs do not need it to be up.
      weaviate: {condition: service_started}
    healthcheck:
      <<: *patience
      test: [CMD, doggedly, doctor]
      interval: 5m
      timeout: 60s
      retries: 2

  web:
    <<: *doggedly
    command: [serve, --host=0.0.0.0, --port=8420]
    environment:
      <<: *stores
      DOGGEDLY_TOKEN: ${DOGGEDLY_TOKEN:?Set it in .env to 16 or more random characters}
      DOGGEDLY_TEMPORAL_UI_URL: http://127.0.0.1:8233
      # Mount folders under volumes, and list them here.
      DOGGEDLY_FOLDERS: ""
    ports: ["127.0.0.1:8420:8420"]
    deploy:
      replicas: 1
    healthcheck:
      <<: *patience
      test:
        - CMD
        - python
        - -c
        - import urllib.request as r; r.urlopen("http://127.0.0.1:8420/api/v1/ready")

volumes:
  postgres:
  weaviate:
  models:
