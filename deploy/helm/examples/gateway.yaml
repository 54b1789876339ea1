# For a site with no DICOMweb: modalities or the PACS send by DIMSE to an Orthanc that the chart runs.
image:
  repository: registry.example.org/hilum

settings:
  kafkaBrokers: kafka.example.org:9093
  kafkaTls: true

secrets:
  databaseUrl: { name: hilum, key: database-url }
  adminKeys: { name: hilum, key: admin-keys }

pack:
  volume: { persistentVolumeClaim: { claimName: hilum-packs } }
  path: calibrated

orthanc:
  enabled: true
  senders: [PACS]
  ingressFrom: [{ ipBlock: { cidr: 192.0.2.10/32 } }]
  password: { name: hilum, key: orthanc-password }

networkPolicy:
  egress:
    - to: [{ ipBlock: { cidr: 192.0.2.0/24 } }]
