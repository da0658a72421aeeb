{{- define "gpu-selftest.name" -}}
{{- $name := ternary .Release.Name (printf "%s-%s" .Release.Name .Chart.Name) (contains .Chart.Name .Release.Name) -}}
{{- .Values.fullnameOverride | default $name | trunc 63 | trimSuffix "-" -}}
{{- end -}}

{{/* For what has no namespace, so that releases of one name in two namespaces do not collide. */}}
{{- define "gpu-selftest.clusterName" -}}
{{ include "gpu-selftest.name" . }}.{{ .Release.Namespace }}
{{- end -}}

{{- define "gpu-selftest.image" -}}
{{- with .Values.image -}}
{{ .repository }}{{ if .digest }}@{{ .digest }}{{ else }}:{{ .tag | default $.Chart.AppVersion }}{{ end }}
{{- end -}}
{{- end -}}

{{- define "gpu-selftest.selector" -}}
app.kubernetes.io/name: {{ .Chart.Name }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{/* A mapping whose values are all strings, since --set makes a flag of "true". */}}
{{- define "gpu-selftest.strings" -}}
{{- $strings := dict -}}
{{- range $key, $value := . -}}
{{- if not (kindIs "invalid" $value) }}{{ $_ := set $strings $key (toString $value) }}{{ end -}}
{{- end -}}
{{- toYaml $strings -}}
{{- end -}}

{{/* Takes a list: the root, and optionally the user's labels, which cannot displace the selector's. */}}
{{- define "gpu-selftest.labels" -}}
{{- $root := first . -}}
{{- $labels := dict "app.kubernetes.io/version" $root.Chart.AppVersion "app.kubernetes.io/managed-by" $root.Release.Service -}}
{{- range rest . }}{{ $labels = mergeOverwrite $labels (. | default dict) }}{{ end -}}
{{- include "gpu-selftest.strings" (mergeOverwrite $labels (include "gpu-selftest.selector" $root | fromYaml)) -}}
{{- end -}}
