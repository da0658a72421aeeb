{{- if and .Values.nodeCondition.enabled .Values.nodeCondition.ownNodeOnly }}
{{- $name := include "gpu-selftest.clusterName" . }}
{{- $type := .Values.nodeCondition.type }}
{{- $taint := .Values.taint }}
# Narrows the service account's role to one condition and one taint, on the Node that the pod's
# token names. It applies to nobody else.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ $name | quote }}
  labels: {{- include "gpu-selftest.labels" (list .) | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [""]
        apiVersions: [v1]
        operations: [UPDATE]
        resources: [nodes, nodes/status]
  matchConditions:
    - name: the-charts-service-account
      expression: request.userInfo.username == 'system:serviceaccount:{{ .Release.Namespace }}:{{ include "gpu-selftest.name" . }}'
  variables:
    - name: node
      expression: request.userInfo.?extra[?'authentication.kubernetes.io/node-name'][0].orValue('')
  validations:
    - expression: variables.node == object.metadata.name
      reason: Forbidden
      messageExpression: >-
        'a pod may change only its own node, and this token is for '
        + (variables.node == '' ? 'none' : variables.node)
    {{- /* Going by the keys that are there also covers the fields of a later Kubernetes. */}}
    {{- range $part, $free := dict "metadata" "managedFields" "spec" "taints" "status" "conditions" }}
    - expression: >-
        [dyn(object.{{ $part }}), dyn(oldObject.{{ $part }})].all(part, part.all(key, key == '{{ $free }}' ||
          dyn(object.{{ $part }})[?key] == dyn(oldObject.{{ $part }})[?key]))
      reason: Forbidden
      message: a pod may change only its condition and its taint, and nothing else in the node's {{ $part }}
    {{- end }}
    - expression: >-
        object.status.?conditions.orValue([]).filter(each, each.type != '{{ $type }}') ==
        oldObject.status.?conditions.orValue([]).filter(each, each.type != '{{ $type }}')
      reason: Forbidden
      message: a pod may change only the condition {{ $type }}
    - expression: >-
        object.spec.?taints.orValue([]).filter(each, each.key != '{{ $taint.key }}') ==
        oldObject.spec.?taints.orValue([]).filter(each, each.key != '{{ $taint.key }}') &&
        object.spec.?taints.orValue([]).all(each, each in oldObject.spec.?taints.orValue([]) ||
          each.effect == '{{ $taint.effect }}')
      reason: Forbidden
      message: a pod may change only the taint {{ $taint.key }}:{{ $taint.effect }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ $name | quote }}
  labels: {{- include "gpu-selftest.labels" (list .) | nindent 4 }}
spec:
  policyName: {{ $name | quote }}
  validationActions: [Deny]
{{- end }}
