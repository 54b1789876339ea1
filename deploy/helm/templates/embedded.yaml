{{- if eq .Values.mode "embedded" }}
{{- $this := list . "embedded" }}
apiVersion: apps/v1
kind: StatefulSet
metadata: {{- include "hilum.metadata" $this | nindent 2 }}
spec:
  serviceName: {{ include "hilum.name" . }}-embedded
  replicas: 1
  selector:
    matchLabels: {{- include "hilum.selector" $this | nindent 6 }}
  template:
    metadata:
      labels: {{- include "hilum.selector" $this | nindent 8 }}
    spec:
      {{- include "hilum.podSecurity" . | nindent 6 }}
      containers:
        - {{ include "hilum.container" $this | indent 10 | trim }}
            - { name: data, mountPath: /data }
          args: [serve, --port, '8080', --data, /data, /opt/hilum/samples/studies]
          resources: {{- toYaml .Values.embedded.resources | nindent 12 }}
          {{- /* It listens on loopback alone, which the kubelet's own HTTP probes cannot reach. */}}
          {{- range $probe, $path := dict "livenessProbe" "healthz" "readinessProbe" "readyz" }}
          {{ $probe }}:
            exec:
              command: [node, -e, "fetch('http://127.0.0.1:8080/{{ $path }}').then((reply) => process.exit(reply.ok ? 0 : 1))"]
            initialDelaySeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          {{- end }}
      {{- include "hilum.volumes" $this | nindent 6 }}
  {{- include "hilum.dataClaim" .Values.embedded.storage | nindent 2 }}
{{- end }}
