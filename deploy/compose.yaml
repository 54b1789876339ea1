# The hospital set-up on one machine. It has no default secret: docs/hospital.md says how to make the three that it needs.
name: hilum

x-hilum: &hilum
  build: { context: .., dockerfile: deploy/docker/Dockerfile }
  restart: unless-stopped
  stop_grace_period: 30s
  init: true
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  # Any further settings, such as HILUM_HL7_URL.
  env_file: [{ path: hilum.env, required: false }]
  healthcheck:
    test: [CMD, node, -e, "fetch('http://127.0.0.1:8080/healthz').then(({ ok }) => process.exit(ok ? 0 : 1))"]
    start_period: 30s

x-settings: &settings
  HILUM_HOST: 0.0.0.0
  HILUM_PORT: '8080'
  HILUM_KAFKA_BROKERS: kafka:9092
  HILUM_ARCHIVE_URL: http://orthanc:8042/dicom-web
  HILUM_ARCHIVE_USERNAME: hilum
  HILUM_ARCHIVE_PASSWORD: ${ARCHIVE_PASSWORD:?Set it in deploy/.env}

services:
  orchestrator:
    <<: *hilum
    command: [orchestrator]
    environment:
      <<: *settings
      HILUM_BRIDGE: orthanc
      HILUM_DATABASE_URL: postgres://hilum:${DATABASE_PASSWORD:?Set it in deploy/.env}@postgres/hilum?sslmode=disable
      HILUM_ADMIN_KEYS: ${ADMIN_KEY:?Set it in deploy/.env}
    ports: ['127.0.0.1:8080:8080']
    depends_on:
      postgres: { condition: service_healthy }
      kafka: { condition: service_started }
      orthanc: { condition: service_started }

  worker:
    <<: *hilum
    command: [worker]
    environment: *settings
    depends_on: [kafka, orthanc]

  # It has no login, so no port of it is published.
  kafka:
    image: apache/kafka:4.1.1
    restart: unless-stopped
    environment:
      KAFKA_NODE_ID: '1'
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: '1'
      KAFKA_LOG_DIRS: /var/lib/kafka/data
    volumes: ['kafka:/var/lib/kafka/data']

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: hilum
      POSTGRES_PASSWORD: ${DATABASE_PASSWORD:?Set it in deploy/.env}
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=hilum]
      interval: 3s
      retries: 20
    volumes: ['postgres:/var/lib/postgresql/data']

  orthanc:
    image: jodogne/orthanc-plugins:1.12.9
    restart: unless-stopped
    entrypoint: [Orthanc, /orthanc.json]
    environment:
      ARCHIVE_PASSWORD: ${ARCHIVE_PASSWORD:?Set it in deploy/.env}
    configs: [{ source: orthanc, target: /orthanc.json }]
    ports: ['127.0.0.1:4242:4242', '127.0.0.1:8042:8042']
    volumes: ['orthanc:/data']

configs:
  orthanc:
    content: |
      {
        "StorageDirectory": "/data",
        "IndexDirectory": "/data",
        "RemoteAccessAllowed": true,
        "AuthenticationEnabled": true,
        "RegisteredUsers": { "hilum": "$${ARCHIVE_PASSWORD}" },
        "Plugins": ["/usr/local/share/orthanc/plugins/libOrthancDicomWeb.so"],
        "DicomWeb": { "Enable": true, "Root": "/dicom-web/" }
      }

volumes: { kafka: {}, postgres: {}, orthanc: {} }
