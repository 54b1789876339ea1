{{/* The site's settings over those that other values imply, as YAML with the keys plain and secret. */}}
{{- define "hilum.settings" -}}
{{- $plain := dict "threads" .Values.worker.threads -}}
{{- $secret := dict -}}
{{- if eq .Values.mode "hospital" -}}
  {{- $_ := set $plain "host" "0.0.0.0" -}}
  {{- $_ := set $plain "migrate" false -}}
  {{- $_ := set $plain "device" (ternary "cuda" "cpu" .Values.worker.gpu.enabled) -}}
{{- end -}}
{{- if .Values.ingress.enabled -}}
  {{- $_ := set $plain "publicUrl" (printf "https://%s" .Values.ingress.host) -}}
{{- end -}}
{{- if .Values.pack.hub -}}
  {{- $_ := set $plain "pack" .Values.pack.hub -}}
{{- else if .Values.pack.volume -}}
  {{- $_ := set $plain "pack" (clean (printf "/pack/%s" .Values.pack.path)) -}}
{{- end -}}
{{- if .Values.orthanc.enabled -}}
  {{- $_ := set $plain "archiveUrl" (printf "http://%s-orthanc:8042/dicom-web" (include "hilum.name" .)) -}}
  {{- $_ := set $plain "archiveUsername" "hilum" -}}
  {{- $_ := set $plain "bridge" "orthanc" -}}
  {{- $_ := set $secret "archivePassword" .Values.orthanc.password -}}
{{- end -}}
{{- range $name, $value := .Values.settings }}{{ $_ := set $plain $name $value }}{{ end -}}
{{- range $name, $value := .Values.secrets }}{{ $_ := set $secret $name $value }}{{ end -}}
{{- toYaml (dict "plain" $plain "secret" $secret) -}}
{{- end -}}

{{- define "hilum.variable" -}}
HILUM_{{ regexReplaceAll "([A-Z])" . "_${1}" | upper }}
{{- end -}}

{{/* Takes (list ROOT COMPONENT). A service is given only the settings, and so the secrets, that it uses. The hook gets
those of both, so that a wrong one stops an upgrade before any pod is replaced. */}}
{{- define "hilum.env" -}}
{{- $root := first . -}}
{{- $settings := include "hilum.settings" $root | fromYaml -}}
{{- $ofWorker := list "pack" "threads" "device" "reportClass" "capture" -}}
{{- if eq (last .) "orchestrator" }}{{ range $ofWorker }}{{ $_ := unset $settings.plain . }}{{ end }}{{ end -}}
{{- $ofBoth := "archive.*|kafka.*|host|logLevel|drainTimeout|shadow|rules|minAge|ca|serviceKeys" -}}
{{- $uses := ternary (printf "^(%s|%s)$" $ofBoth (join "|" $ofWorker)) "" (eq (last .) "worker") -}}
{{- range $name, $value := $settings.plain }}
{{- if regexMatch $uses $name }}
- name: {{ include "hilum.variable" $name }}
  {{- /* Kubernetes expands $(NAME) in a value, and takes $$ for $. */}}
  value: {{ toString $value | replace "$" "$$" | quote }}
{{- end }}
{{- end }}
{{- range $name, $reference := $settings.secret }}
{{- if regexMatch $uses $name }}
- name: {{ include "hilum.variable" $name }}
  valueFrom:
    secretKeyRef: {{- toYaml $reference | nindent 6 }}
{{- end }}
{{- end }}
{{- if and $root.Values.pack.hubToken (has (last .) (list "worker" "embedded")) }}
- name: HF_TOKEN
  valueFrom:
    secretKeyRef: {{- toYaml $root.Values.pack.hubToken | nindent 6 }}
{{- end }}
{{- end -}}
