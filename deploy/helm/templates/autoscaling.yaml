{{- if .Values.worker.autoscaling.enabled }}
{{- $scaling := .Values.worker.autoscaling }}
{{- $settings := include "hilum.settings" . | fromYaml }}
{{- $plain := $settings.plain }}
{{- $secret := $settings.secret }}
{{- $prefix := default "hilum." $plain.kafkaPrefix }}
{{- $tls := or (hasKey $plain "kafkaUsername") (hasKey $secret "kafkaCertificate") }}
{{- if hasKey $plain "kafkaTls" }}{{ $tls = $plain.kafkaTls }}{{ end }}
{{- $mechanism := default "scram-sha-512" $plain.kafkaMechanism | lower | replace "_" "-" }}
{{- $name := printf "%s-worker" (include "hilum.name" .) }}
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {{- include "hilum.metadata" (list . "worker") | nindent 2 }}
spec:
  scaleTargetRef: { name: {{ $name }} }
  minReplicaCount: {{ $scaling.minReplicas }}
  maxReplicaCount: {{ $scaling.maxReplicas }}
  triggers:
    - type: kafka
      authenticationRef: { name: {{ $name }} }
      metadata:
        bootstrapServers: {{ regexFindAll "[^,;\\s]+" $plain.kafkaBrokers -1 | join "," | quote }}
        consumerGroup: {{ printf "%sworkers" $prefix | quote }}
        topic: {{ printf "%simage-requested" $prefix | quote }}
        lagThreshold: {{ quote $scaling.lag }}
        offsetResetPolicy: earliest
        tls: {{ ternary "enable" "disable" $tls }}
        sasl: {{ if $plain.kafkaUsername }}{{ get (dict "plain" "plaintext" "scram-sha-256" "scram_sha256" "scram-sha-512" "scram_sha512") $mechanism }}{{ else }}none{{ end }}
---
apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
metadata: {{- include "hilum.metadata" (list . "worker") | nindent 2 }}
spec:
  {{- $fromSecrets := list }}
  {{- range $setting, $parameter := dict "kafkaPassword" "password" "ca" "ca" "kafkaCertificate" "cert" "kafkaKey" "key" }}
  {{- with get $secret $setting }}{{ $fromSecrets = append $fromSecrets (merge (dict "parameter" $parameter) .) }}{{ end }}
  {{- end }}
  secretTargetRef: {{- toYaml $fromSecrets | nindent 4 }}
  {{- if $plain.kafkaUsername }}
  env: [{ parameter: username, name: HILUM_KAFKA_USERNAME }]
  {{- end }}
{{- end }}
