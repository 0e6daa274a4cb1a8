{{- range $component, $d := include "waybill.deployments" . | fromJson }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $d.name }}
  namespace: {{ quote $.Release.Namespace }}
  labels: {{- include "waybill.labels" $ | nindent 4 }}
    app.kubernetes.io/component: {{ quote $component }}
  {{- with $d.service.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  type: {{ $d.service.type }}
  selector: {{- include "waybill.selector" $ | nindent 4 }}
    app.kubernetes.io/component: {{ quote $component }}
  ports:
    - name: http
      port: {{ int $d.service.port }}
      targetPort: http
      appProtocol: {{ ternary "http" "https" (empty $d.tlsSecret) }}
{{- end }}
