{{- if .Values.podMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: {{ include "gpu-selftest.name" . | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "gpu-selftest.labels" (list . .Values.podMonitor.labels) | nindent 4 }}
spec:
  selector:
    matchLabels: {{- include "gpu-selftest.selector" . | nindent 6 }}
  podMetricsEndpoints:
    - port: metrics
      interval: {{ .Values.podMonitor.interval | quote }}
      # collectd's "instance" is the node's name, and the rules depend on it.
      honorLabels: true
      # A new pod continues the series of the old one. Otherwise each card would count twice for
      # five minutes.
      relabelings:
        - {action: replace, sourceLabels: [__meta_kubernetes_pod_node_name], targetLabel: instance}
        - {action: labeldrop, regex: pod}
{{- end }}
