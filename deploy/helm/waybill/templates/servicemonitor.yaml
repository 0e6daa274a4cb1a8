{{- if .Values.serviceMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ include "waybill.fullname" . }}
  namespace: {{ quote .Release.Namespace }}
  labels: {{- merge (fromYaml (include "waybill.labels" .)) (.Values.serviceMonitor.labels | default dict) | toYaml | nindent 4 }}
spec:
  selector:
    matchLabels: {{- include "waybill.selector" . | nindent 6 }}
  endpoints:
    - port: http
      path: /metrics
      scheme: {{ ternary "http" "https" (empty .Values.tlsSecret) }}
      interval: {{ .Values.serviceMonitor.interval }}
      authorization:
        credentials: {{- .Values.serviceMonitor.token | default .Values.secrets.admin_token | toYaml | nindent 10 }}
      {{- with .Values.serviceMonitor.tlsConfig }}
      tlsConfig: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- /* By default each Service would be a job, and the dashboard would show only a part of the installation. */}}
      relabelings:
        - {action: replace, targetLabel: job, replacement: "{{ .Release.Namespace }}/{{ include "waybill.fullname" . }}"}
{{- end }}
