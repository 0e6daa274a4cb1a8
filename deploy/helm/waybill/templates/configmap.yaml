apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "waybill.fullname" . }}
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "waybill.labels" . | nindent 4 }}
data:
  waybill.yaml: | {{- toYaml (.Values.config | default dict) | nindent 4 }}
