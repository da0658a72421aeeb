{{- if .Values.dashboard.enabled }}
{{- $dashboard := .Files.Get "files/gpu_selftest.json" }}
{{- $_ := required "files/gpu_selftest.json holds no dashboard; it links to config/, so copy the chart with `helm package`" (fromJson $dashboard).panels }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "gpu-selftest.name" . }}-dashboard
  namespace: {{ .Values.dashboard.namespace | default .Release.Namespace | quote }}
  labels: {{- include "gpu-selftest.labels" (list . .Values.dashboard.labels) | nindent 4 }}
  {{- with .Values.dashboard.annotations }}
  annotations: {{- include "gpu-selftest.strings" . | nindent 4 }}
  {{- end }}
data:
  gpu_selftest.json: |
    {{- $dashboard | trim | nindent 4 }}
{{- end }}
