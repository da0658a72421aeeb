apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "gpu-selftest.name" . | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "gpu-selftest.labels" (list .) | nindent 4 }}
automountServiceAccountToken: false
{{- if .Values.nodeCondition.enabled }}
---
# A role cannot say "the pod's own Node"; own-node-policy.yaml does.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "gpu-selftest.clusterName" . | quote }}
  labels: {{- include "gpu-selftest.labels" (list .) | nindent 4 }}
rules:
  # To see what the Node shows now.
  - {apiGroups: [""], resources: [nodes], verbs: [get]}
  # To set the condition.
  - {apiGroups: [""], resources: [nodes/status], verbs: [patch]}
  {{- if .Values.taint.enabled }}
  # To set and lift the taint.
  - {apiGroups: [""], resources: [nodes], verbs: [patch]}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ include "gpu-selftest.clusterName" . | quote }}
  labels: {{- include "gpu-selftest.labels" (list .) | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: {{ include "gpu-selftest.clusterName" . | quote }}
subjects:
  - kind: ServiceAccount
    name: {{ include "gpu-selftest.name" . | quote }}
    namespace: {{ .Release.Namespace | quote }}
{{- end }}
