{{- if .Values.networkPolicy.enabled }}
{{- $policy := .Values.networkPolicy }}
{{- /* A rule with no peers would admit everyone, so none is written then. */}}
{{- $callers := dict "embedded" list }}
{{- if eq .Values.mode "hospital" }}
{{- $callers = dict "migrate" list "worker" $policy.monitoringFrom "orchestrator" (concat $policy.ingressFrom $policy.monitoringFrom) }}
{{- end }}
{{- range $component, $peers := $callers }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "hilum.metadata" (list $ $component) | nindent 2 }}
  {{- if eq $component "migrate" }}
  {{- /* The hook runs before the release's own objects are made or changed. */}}
  annotations:
    {{- include "hilum.hook" -1 | nindent 4 }}
  {{- end }}
spec:
  podSelector:
    matchLabels: {{- include "hilum.selector" (list $ $component) | nindent 6 }}
  policyTypes: [Ingress, Egress]
  {{- with $peers }}
  ingress:
    - from: {{- toYaml . | nindent 8 }}
      ports: [{ port: http }]
  {{- end }}
  egress:
    - ports: [{ port: 53, protocol: UDP }, { port: 53, protocol: TCP }]
    {{- if $.Values.orthanc.enabled }}
    - to:
        - podSelector:
            matchLabels: {{- include "hilum.selector" (list $ "orthanc") | nindent 14 }}
      ports: [{ port: 8042 }]
    {{- end }}
    {{- with $policy.egress }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
{{- end }}
{{- if .Values.orthanc.enabled }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "hilum.metadata" (list . "orthanc") | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "hilum.selector" (list . "orthanc") | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
    - from: {{- toYaml .Values.orthanc.ingressFrom | nindent 8 }}
      ports: [{ port: 4242 }]
    - from:
        {{- range list "orchestrator" "worker" }}
        - podSelector:
            matchLabels: {{- include "hilum.selector" (list $ .) | nindent 14 }}
        {{- end }}
      ports: [{ port: 8042 }]
{{- end }}
{{- end }}
