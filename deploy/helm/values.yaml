# hospital: orchestrators and workers on your PostgreSQL, Kafka and archive.
# embedded: one pod with its own archive and the demo studies, reached only by port-forwarding.
mode: hospital

image:
  # Where you pushed the image that deploy/docker/Dockerfile builds.
  repository: ''
  # The chart's appVersion if empty.
  tag: ''
  pullPolicy: IfNotPresent
  pullSecrets: []

# Hilum's settings, in camel case: archiveUrl is HILUM_ARCHIVE_URL. Nothing secret is accepted here.
settings: {}

# Settings that come from Secrets which you have made, as in databaseUrl: { name: hilum, key: database-url }.
secrets: {}

# The default pack is in the image. For another, give one of these.
pack:
  # hf://OWNER/NAME@COMMIT
  hub: ''
  # For a private repository: { name: ..., key: ... }
  hubToken: {}
  # Any volume source, such as persistentVolumeClaim: { claimName: packs }, and the pack's folder within it.
  volume: {}
  path: ''

orchestrator:
  replicas: 2
  resources:
    requests: { cpu: 250m, memory: 384Mi }
    limits: { memory: 1Gi }
  podAnnotations: {}
  nodeSelector: {}
  tolerations: []

worker:
  # Unused with autoscaling.
  replicas: 2
  # Cores for each worker. Allow about 400Mi of memory for each.
  threads: 2
  resources:
    requests: { cpu: '2', memory: 1Gi }
    limits: { memory: 2Gi }
  podAnnotations: {}
  nodeSelector: {}
  tolerations: []
  gpu:
    # Runs the image whose tag ends in -cuda, with one GPU for each worker.
    enabled: false
    runtimeClassName: ''
  # Needs KEDA.
  autoscaling:
    enabled: false
    minReplicas: 1
    maxReplicas: 12
    # Waiting images for each worker. No more than the liveWindow setting ever wait on Kafka.
    lag: 16

embedded:
  storage: { size: 10Gi, className: '' }
  resources:
    requests: { cpu: '1', memory: 1Gi }
    limits: { memory: 2Gi }

ingress:
  enabled: false
  className: ''
  host: ''
  # The Secret with the host's certificate. There is no plain HTTP.
  tlsSecret: ''
  annotations: {}

networkPolicy:
  enabled: true
  # Peers that may call the orchestrator: your ingress controller, and whatever announces studies.
  ingressFrom: []
  # Peers that may reach the workers' port too, such as Prometheus.
  monitoringFrom: []
  # Egress rules for the database, Kafka, the archive, the identity provider and the RIS. DNS is always allowed.
  egress: []

# These need the Prometheus operator, and Grafana's dashboard sidecar.
monitoring:
  serviceMonitor: false
  alerts: false
  dashboard: false
  labels: {}

# An Orthanc that takes DIMSE from modalities and serves as the archive. It sets the archive's settings itself.
orthanc:
  enabled: false
  image: jodogne/orthanc-plugins:1.12.9
  plugin: /usr/local/share/orthanc/plugins/libOrthancDicomWeb.so
  aeTitle: HILUM
  # The AE titles that may send.
  senders: []
  # The peers that may connect to port 4242.
  ingressFrom: []
  serviceType: LoadBalancer
  # The Secret with the password that Hilum uses: { name: ..., key: ... }
  password: {}
  storage: { size: 100Gi, className: '' }
  resources:
    requests: { cpu: 250m, memory: 256Mi }
    limits: { memory: 2Gi }
