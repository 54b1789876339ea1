{{- define "hilum.podSecurity" -}}
automountServiceAccountToken: false
enableServiceLinks: false
securityContext:
  runAsNonRoot: true
  runAsUser: 10001
  runAsGroup: 10001
  fsGroup: 10001
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: { type: RuntimeDefault }
{{- with .Values.image.pullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ . | quote }}
  {{- end }}
{{- end }}
{{- end -}}

{{- define "hilum.containerSecurity" -}}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: { drop: [ALL] }
{{- end -}}

{{/* Takes (list ROOT COMPONENT). Ends within volumeMounts, to which a caller may add. */}}
{{- define "hilum.container" -}}
{{- $root := first . -}}
{{- $cuda := and (eq (last .) "worker") $root.Values.worker.gpu.enabled -}}
name: {{ last . }}
image: {{ printf "%s:%s%s" $root.Values.image.repository (default $root.Chart.AppVersion $root.Values.image.tag) (ternary "-cuda" "" $cuda) | quote }}
imagePullPolicy: {{ $root.Values.image.pullPolicy }}
{{ include "hilum.containerSecurity" $root }}
env: {{- include "hilum.env" . | trim | nindent 2 }}
volumeMounts:
  - { name: tmp, mountPath: /tmp }
  {{- if and $root.Values.pack.volume (has (last .) (list "worker" "embedded")) }}
  - { name: pack, mountPath: /pack, readOnly: true }
  {{- end }}
{{- end -}}

{{- define "hilum.volumes" -}}
{{- $root := first . -}}
volumes:
  - { name: tmp, emptyDir: { sizeLimit: 2Gi } }
  {{- if and $root.Values.pack.volume (has (last .) (list "worker" "embedded")) }}
  - name: pack
    {{- toYaml $root.Values.pack.volume | nindent 4 }}
  {{- end }}
{{- end -}}

{{/* Takes a storage value. */}}
{{- define "hilum.dataClaim" -}}
volumeClaimTemplates:
  - metadata: { name: data }
    spec:
      accessModes: [ReadWriteOnce]
      {{- with .className }}
      storageClassName: {{ . | quote }}
      {{- end }}
      resources: { requests: { storage: {{ .size | quote }} } }
{{- end -}}
