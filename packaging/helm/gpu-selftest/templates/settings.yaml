apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "gpu-selftest.name" . | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "gpu-selftest.labels" (list .) | nindent 4 }}
data:
  gpu_selftest.yaml: |
    {{- toYaml (.Values.settings | default dict) | nindent 4 }}
{{- if .Values.collectdConfig }}
---
apiVersion: v1
kind: Secret
metadata:
  name: {{ include "gpu-selftest.name" . | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "gpu-selftest.labels" (list .) | nindent 4 }}
data:
  {{- /* collectd cannot parse a last line that has no end. */}}
  chart.conf: {{ printf "%s\n" .Values.collectdConfig | b64enc | quote }}
{{- end }}
