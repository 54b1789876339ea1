image:
  repository: registry.example.org/hilum

settings:
  archiveUrl: https://pacs.example.org/dicom-web
  archiveUsername: hilum
  bridge: qido
  kafkaBrokers: kafka-1.example.org:9093,kafka-2.example.org:9093
  kafkaUsername: hilum
  oidcIssuer: https://login.example.org/realms/hospital
  oidcAudience: hilum
  oidcClientId: hilum
  hl7Url: mllps://ris.example.org:2575
  # Older studies are priors that the archive has fetched, and raise no alert.
  priorAge: 30d
  # Start here: studies are analysed and listed, and nothing goes to the archive or the RIS.
  shadow: true

secrets:
  databaseUrl: { name: hilum, key: database-url }
  archivePassword: { name: hilum, key: archive-password }
  kafkaPassword: { name: hilum, key: kafka-password }
  oidcClientSecret: { name: hilum, key: oidc-client-secret }

worker:
  autoscaling:
    enabled: true

ingress:
  enabled: true
  host: hilum.example.org
  tlsSecret: hilum-tls

networkPolicy:
  ingressFrom:
    - namespaceSelector: { matchLabels: { kubernetes.io/metadata.name: ingress } }
  monitoringFrom:
    - namespaceSelector: { matchLabels: { kubernetes.io/metadata.name: monitoring } }
  egress:
    - to: [{ ipBlock: { cidr: 192.0.2.0/24 } }]
      ports: [{ port: 443 }, { port: 2575 }, { port: 5432 }, { port: 9093 }]

monitoring:
  serviceMonitor: true
  alerts: true
  dashboard: true
