{{- range $component, $d := include "waybill.deployments" . | fromJson }}
{{- $selector := printf "%s\napp.kubernetes.io/component: %q" (include "waybill.selector" $) $component }}
{{- $scheme := ternary "HTTP" "HTTPS" (empty $d.tlsSecret) }}
{{- /* The portal faces the internet, and needs the admin token only to serve /metrics. */}}
{{- if and (eq (join "," $d.roles) "portal") (not $d.serviceMonitor.enabled) }}
{{- $_ := unset $d.secrets "admin_token" }}
{{- end }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $d.name }}
  namespace: {{ quote $.Release.Namespace }}
  labels: {{- include "waybill.labels" $ | nindent 4 }}
    app.kubernetes.io/component: {{ quote $component }}
spec:
  {{- /* Without replicas, an autoscaler of yours decides. */}}
  {{- if not (kindIs "invalid" $d.replicas) }}
  replicas: {{ int $d.replicas }}
  {{- end }}
  {{- /* An old pod stops only once a load balancer has had as long to find the new one as it gets to drop the old. */}}
  minReadySeconds: {{ int $d.drain.delaySeconds }}
  progressDeadlineSeconds: {{ add $d.drain.delaySeconds 600 }}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 25%}
  selector:
    matchLabels: {{- $selector | nindent 6 }}
  template:
    metadata:
      labels: {{- merge (fromYaml $selector) (fromYaml (include "waybill.labels" $)) ($d.podLabels | default dict) | toYaml | nindent 8 }}
      annotations:
        checksum/config: {{ toYaml $d.config | sha256sum | quote }}
        {{- with $d.podAnnotations }}{{ toYaml . | nindent 8 }}{{ end }}
    spec:
      {{- include "waybill.pod" $d | nindent 6 }}
      {{- /* After the drain, Waybill takes up to 10 seconds to record outcomes, 2 for its charts and 5 to export spans. */}}
      terminationGracePeriodSeconds: {{ add $d.drain.delaySeconds $d.drain.timeoutSeconds 20 }}
      {{- with $d.topologySpreadConstraints }}
      topologySpreadConstraints:
        {{- range . }}
        {{- $own := dict "labelSelector" (dict "matchLabels" (fromYaml $selector)) }}
        - {{ ternary . (merge $own .) (hasKey . "labelSelector") | toJson }}
        {{- end }}
      {{- end }}
      containers:
        - name: waybill
          {{- include "waybill.container" $d | nindent 10 }}
          {{- /* The binary delays its own shutdown, so there is no preStop hook, for which the image has no shell. */}}
          args:
            - serve
            - --listen=:8470
            - --roles={{ join "," $d.roles }}
            - --shutdown-delay={{ int $d.drain.delaySeconds }}s
            - --shutdown-timeout={{ int $d.drain.timeoutSeconds }}s
            {{- if $d.schemaJob.enabled }}
            - --schema-mode=verify
            {{- end }}
            {{- if $d.tlsSecret }}
            - --tls-cert=/run/waybill-tls/tls.crt
            - --tls-key=/run/waybill-tls/tls.key
            {{- end }}
          env: {{- include "waybill.env" $d | trim | nindent 12 }}
            {{- /* As a variable, it also holds for the commands that kubectl exec runs. */}}
            - {name: WAYBILL_CONFIG, value: /etc/waybill/waybill.yaml}
          ports:
            - {name: http, containerPort: 8470}
          readinessProbe:
            httpGet: {path: /readyz, port: http, scheme: {{ $scheme }}}
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: 2
          {{- /* /healthz answers while the schema is changed and while the database is down, so neither restarts a pod. */}}
          livenessProbe:
            httpGet: {path: /healthz, port: http, scheme: {{ $scheme }}}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          volumeMounts: {{- include "waybill.volumeMounts" $d | nindent 12 }}
            - {name: config, mountPath: /etc/waybill, readOnly: true}
            {{- if $d.tlsSecret }}
            - {name: tls, mountPath: /run/waybill-tls, readOnly: true}
            {{- end }}
      volumes: {{- include "waybill.volumes" $d | nindent 8 }}
        - {name: config, configMap: {name: {{ include "waybill.fullname" $ }}}}
        {{- with $d.tlsSecret }}
        - {name: tls, secret: {secretName: {{ quote . }}, defaultMode: 0440}}
        {{- end }}
{{- end }}
