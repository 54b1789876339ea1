{{- $monitoring := .Values.monitoring }}
{{- /* The alerts and the dashboard say RELEASE where they mean this release's series. */}}
{{- $series := printf "namespace='%s',service=~'%s-(orchestrator|worker)'" .Release.Namespace (include "hilum.name" .) }}
{{- if $monitoring.serviceMonitor }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "hilum.metadata" (list . "metrics") | nindent 2 }}
    {{- with $monitoring.labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  selector:
    matchLabels: { app.kubernetes.io/name: hilum, app.kubernetes.io/instance: {{ .Release.Name | quote }} }
  endpoints: [{ port: http, path: /metrics }]
{{- end }}
{{- if $monitoring.alerts }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "hilum.metadata" (list . "alerts") | nindent 2 }}
    {{- with $monitoring.labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec: {{- .Files.Get "files/alerts.yaml" | replace "RELEASE" $series | nindent 2 }}
{{- end }}
{{- if $monitoring.dashboard }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "hilum.metadata" (list . "dashboard") | nindent 2 }}
    grafana_dashboard: '1'
data:
  {{ include "hilum.name" . }}.json: |- {{- .Files.Get "files/dashboard.json" | replace "RELEASE" $series | nindent 4 }}
{{- end }}
