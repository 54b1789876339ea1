{{- if eq .Values.mode "hospital" }}
{{- range $component := list "orchestrator" "worker" }}
{{- $values := get $.Values $component }}
{{- $this := list $ $component }}
{{- $isWorker := eq $component "worker" }}
{{- $port := ternary 8081 8080 $isWorker }}
{{- $resources := deepCopy $values.resources }}
{{- if and $isWorker $values.gpu.enabled }}
{{- $resources = merge $resources (dict "limits" (dict "nvidia.com/gpu" 1)) }}
{{- end }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "hilum.metadata" $this | nindent 2 }}
spec:
  {{- if not (and $isWorker $values.autoscaling.enabled) }}
  replicas: {{ $values.replicas }}
  {{- end }}
  {{- if and $isWorker $values.gpu.enabled }}
  {{- /* There may be no spare GPU for a pod more. */}}
  strategy: { rollingUpdate: { maxSurge: 0, maxUnavailable: 1 } }
  {{- end }}
  selector:
    matchLabels: {{- include "hilum.selector" $this | nindent 6 }}
  template:
    metadata:
      labels: {{- include "hilum.selector" $this | nindent 8 }}
      annotations: {{- toYaml $values.podAnnotations | nindent 8 }}
    spec:
      {{- include "hilum.podSecurity" $ | nindent 6 }}
      terminationGracePeriodSeconds: 60
      {{- if and $isWorker $values.gpu.runtimeClassName }}
      runtimeClassName: {{ $values.gpu.runtimeClassName | quote }}
      {{- end }}
      nodeSelector: {{- toYaml $values.nodeSelector | nindent 8 }}
      tolerations: {{- toYaml $values.tolerations | nindent 8 }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "hilum.selector" $this | nindent 14 }}
      containers:
        - {{ include "hilum.container" $this | indent 10 | trim }}
          args: [{{ $component }}, --port, '{{ $port }}']
          ports: [{ name: http, containerPort: {{ $port }} }]
          resources: {{- toYaml $resources | nindent 12 }}
          {{- /* An ingress goes on sending requests for a moment after a pod is told to stop. */}}
          lifecycle: { preStop: { exec: { command: [sleep, '5'] } } }
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 2
            failureThreshold: 150
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
          readinessProbe:
            {{- /* The reading list must outlive a broker's outage. */}}
            httpGet: { path: {{ ternary "/readyz" "/readyz?exclude=bus" $isWorker | quote }}, port: http }
            timeoutSeconds: 5
      {{- include "hilum.volumes" $this | nindent 6 }}
---
apiVersion: v1
kind: Service
metadata: {{- include "hilum.metadata" $this | nindent 2 }}
spec:
  selector: {{- include "hilum.selector" $this | nindent 4 }}
  ports: [{ name: http, port: {{ $port }}, targetPort: http }]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "hilum.metadata" $this | nindent 2 }}
spec:
  maxUnavailable: 1
  {{- /* Or an outage of Kafka or the database, which leaves every pod unready, would hold up each node's drain. */}}
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "hilum.selector" $this | nindent 6 }}
{{- end }}
{{- end }}
