{{- if .Values.prometheusRule.enabled }}
{{- $omit := .Values.prometheusRule.omit | default list }}
{{- $file := .Files.Get "files/gpu_selftest.rules.yml" | fromYaml }}
{{- $groups := required "files/gpu_selftest.rules.yml holds no rules; it links to config/, so copy the chart with `helm package`" $file.groups }}
{{- $alerts := list }}
{{- range $group := $groups }}
{{- $kept := list }}
{{- range $group.rules }}
{{- $alerts = append $alerts .alert }}
{{- if not (has .alert $omit) }}{{ $kept = append $kept . }}{{ end }}
{{- end }}
{{- $_ := set $group "rules" $kept }}
{{- end }}
{{- range $omit }}
{{- if not (has . $alerts) }}
{{- fail (printf "prometheusRule.omit names %s, and the alerts are: %s" . ($alerts | compact | uniq | join ", ")) }}
{{- end }}
{{- end }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ include "gpu-selftest.name" . | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "gpu-selftest.labels" (list . .Values.prometheusRule.labels) | nindent 4 }}
spec:
  groups: {{- toYaml $groups | nindent 4 }}
{{- end }}
