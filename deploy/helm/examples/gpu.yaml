# A worker on an NVIDIA GPU, which pays only where its cores can decode enough to keep it fed.
image:
  repository: registry.example.org/hilum

settings:
  archiveUrl: https://pacs.example.org/dicom-web
  bridge: qido
  kafkaBrokers: kafka.example.org:9093
  kafkaUsername: hilum

secrets:
  databaseUrl: { name: hilum, key: database-url }
  archiveToken: { name: hilum, key: archive-token }
  kafkaPassword: { name: hilum, key: kafka-password }
  adminKeys: { name: hilum, key: admin-keys }

worker:
  replicas: 1
  threads: 12
  resources:
    requests: { cpu: '12', memory: 8Gi }
    limits: { memory: 16Gi }
  gpu:
    enabled: true
  tolerations:
    - { key: nvidia.com/gpu, operator: Exists, effect: NoSchedule }

networkPolicy:
  egress:
    - to: [{ ipBlock: { cidr: 192.0.2.0/24 } }]
