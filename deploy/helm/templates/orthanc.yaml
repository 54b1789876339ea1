{{- if .Values.orthanc.enabled }}
{{- $this := list . "orthanc" }}
{{- $orthanc := .Values.orthanc }}
{{- $senders := dict }}
{{- range $index, $title := $orthanc.senders }}
{{- /* A sender is known by its AE title, and may only echo and store, so its address is never used. */}}
{{- $_ := set $senders (printf "sender%d" $index) (dict "AET" $title "Host" "127.0.0.1" "Port" 104 "AllowFind" false "AllowFindWorklist" false "AllowGet" false "AllowMove" false "AllowStorageCommitment" false) }}
{{- end }}
{{- $configuration := toPrettyJson (dict
  "StorageDirectory" "/data" "IndexDirectory" "/data" "HttpPort" 8042 "DicomPort" 4242 "DicomAet" $orthanc.aeTitle
  "RemoteAccessAllowed" true "AuthenticationEnabled" true "RegisteredUsers" (dict "hilum" "${ARCHIVE_PASSWORD}")
  "DicomAlwaysAllowEcho" false "DicomAlwaysAllowStore" false "DicomModalities" $senders
  "Plugins" (list $orthanc.plugin) "DicomWeb" (dict "Enable" true "Root" "/dicom-web/")
) }}
apiVersion: v1
kind: ConfigMap
metadata: {{- include "hilum.metadata" $this | nindent 2 }}
data:
  orthanc.json: |- {{- $configuration | nindent 4 }}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {{- include "hilum.metadata" $this | nindent 2 }}
spec:
  serviceName: {{ include "hilum.name" . }}-orthanc
  replicas: 1
  selector:
    matchLabels: {{- include "hilum.selector" $this | nindent 6 }}
  template:
    metadata:
      labels: {{- include "hilum.selector" $this | nindent 8 }}
      annotations:
        checksum/configuration: {{ sha256sum $configuration | quote }}
    spec:
      {{- include "hilum.podSecurity" . | nindent 6 }}
      containers:
        - name: orthanc
          image: {{ $orthanc.image | quote }}
          {{- /* Orthanc pastes the variable into its JSON. It is trimmed, as Hilum trims it, and escaped. */}}
          command:
            - sh
            - -c
            - ARCHIVE_PASSWORD=$(printf %s "$ARCHIVE_PASSWORD" | sed 's/^\s*//; s/\s*$//; s/["\\]/\\&/g') exec "$@"
            - sh
          args: [Orthanc, /configuration/orthanc.json]
          workingDir: /data
          {{- include "hilum.containerSecurity" . | nindent 10 }}
          env:
            - name: ARCHIVE_PASSWORD
              valueFrom:
                secretKeyRef: {{- toYaml $orthanc.password | nindent 18 }}
          ports: [{ name: web, containerPort: 8042 }, { name: dicom, containerPort: 4242 }]
          resources: {{- toYaml $orthanc.resources | nindent 12 }}
          readinessProbe: { tcpSocket: { port: web } }
          livenessProbe: { tcpSocket: { port: web }, initialDelaySeconds: 60 }
          volumeMounts:
            - { name: tmp, mountPath: /tmp }
            - { name: data, mountPath: /data }
            - { name: configuration, mountPath: /configuration, readOnly: true }
      {{- include "hilum.volumes" $this | nindent 6 }}
        - { name: configuration, configMap: { name: {{ include "hilum.name" . }}-orthanc } }
  {{- include "hilum.dataClaim" $orthanc.storage | nindent 2 }}
---
apiVersion: v1
kind: Service
metadata: {{- include "hilum.metadata" $this | nindent 2 }}
spec:
  selector: {{- include "hilum.selector" $this | nindent 4 }}
  ports: [{ name: web, port: 8042, targetPort: web }]
---
apiVersion: v1
kind: Service
metadata: {{- include "hilum.metadata" (list . "dicom") | nindent 2 }}
spec:
  type: {{ $orthanc.serviceType }}
  {{- if ne $orthanc.serviceType "ClusterIP" }}
  {{- /* Keeps the sender's address, which the network policy checks. */}}
  externalTrafficPolicy: Local
  {{- end }}
  selector: {{- include "hilum.selector" $this | nindent 4 }}
  ports: [{ name: dicom, port: 4242, targetPort: dicom }]
{{- end }}
