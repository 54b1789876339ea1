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
{{- $alerts := .Files.Get "files/alerts.yaml" | replace "RELEASE" $series | fromYaml }}
{{- /* Sums lose the series' own labels, and an AlertmanagerConfig gets only the alerts that name its namespace. */}}
{{- range (first $alerts.groups).rules }}
{{- $_ := merge .labels (dict "namespace" $.Release.Namespace "release" $.Release.Name) }}
{{- end }}
spec: {{- toYaml $alerts | nindent 2 }}
{{- end }}
{{- if $monitoring.dashboard }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "hilum.metadata" (list . "dashboard") | nindent 2 }}
    grafana_dashboard: '1'
data:
  {{ include "hilum.name" . }}.json: |- {{- .Files.Get "files/dashboard.json" | replace "RELEASE" $series | replace "INSTALLATION" (printf "%s/%s" .Release.Namespace .Release.Name) | nindent 4 }}
{{- end }}
