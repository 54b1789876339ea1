{{- if eq .Values.mode "hospital" }}
{{- $this := list . "migrate" }}
apiVersion: batch/v1
kind: Job
metadata:
  {{- include "hilum.metadata" $this | nindent 2 }}
  annotations:
    {{- include "hilum.hook" 0 | nindent 4 }}
spec:
  backoffLimit: 2
  template:
    metadata:
      labels: {{- include "hilum.selector" $this | nindent 8 }}
    spec:
      {{- include "hilum.podSecurity" . | nindent 6 }}
      restartPolicy: Never
      nodeSelector: {{- toYaml .Values.orchestrator.nodeSelector | nindent 8 }}
      tolerations: {{- toYaml .Values.orchestrator.tolerations | nindent 8 }}
      containers:
        - {{ include "hilum.container" $this | indent 10 | trim }}
          args: [orchestrator, --migrate-only]
          resources: {{- toYaml .Values.orchestrator.resources | nindent 12 }}
      {{- include "hilum.volumes" $this | nindent 6 }}
{{- end }}
