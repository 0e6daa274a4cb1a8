{{- range $component, $d := include "waybill.deployments" . | fromJson }}
{{- if $d.disruptionBudget.enabled }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ $d.name }}
  namespace: {{ quote $.Release.Namespace }}
  labels: {{- include "waybill.labels" $ | nindent 4 }}
    app.kubernetes.io/component: {{ quote $component }}
spec:
  maxUnavailable: {{ toJson $d.disruptionBudget.maxUnavailable }}
  {{- /* No pod is ready while the database is down, and that must not keep a node from being drained. */}}
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "waybill.selector" $ | nindent 6 }}
      app.kubernetes.io/component: {{ quote $component }}
{{- end }}
{{- end }}
