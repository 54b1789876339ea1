{{- define "hilum.name" -}}
{{- ternary .Release.Name (printf "%s-hilum" .Release.Name) (contains "hilum" .Release.Name) | trunc 39 | trimSuffix "-" -}}
{{- end -}}

{{/* Each of these takes (list ROOT COMPONENT). */}}
{{- define "hilum.selector" -}}
app.kubernetes.io/name: hilum
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end -}}

{{- define "hilum.metadata" -}}
{{- $root := first . -}}
name: {{ include "hilum.name" $root }}-{{ last . }}
namespace: {{ $root.Release.Namespace | quote }}
labels:
  {{- include "hilum.selector" . | nindent 2 }}
  app.kubernetes.io/version: {{ $root.Chart.AppVersion | quote }}
  app.kubernetes.io/managed-by: {{ $root.Release.Service }}
{{- end -}}

{{/* Takes a weight: the lighter goes first. */}}
{{- define "hilum.hook" -}}
helm.sh/hook: pre-install,pre-upgrade
helm.sh/hook-weight: {{ quote . }}
helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
{{- end -}}
