{{- if .Values.schemaJob.enabled }}
{{- $job := deepCopy .Values }}
{{- $_ := set $job "secrets" (pick .Values.secrets "db" "db_password" "schema_url") }}
{{- with .Values.schemaJob.db }}{{ $_ := set $job "secrets" (dict "db" .) }}{{ end }}
{{- /* A hook runs before the ConfigMap is written, so the settings that it needs come as variables. It gets no others. */}}
{{- $_ := set $job "env" dict }}
{{- range $section := list "schema" "log" }}
{{- range $key, $value := get ($.Values.config | default dict) $section | default dict }}
{{- $_ := set $job.env (upper (printf "WAYBILL_%s_%s" $section $key)) $value }}
{{- end }}
{{- end }}
{{- range $name, $value := .Values.env }}
{{- if or (regexMatch "^WAYBILL_(SCHEMA|LOG)_" $name) (not (hasPrefix "WAYBILL_" $name)) }}
{{- $_ := set $job.env $name $value }}
{{- end }}
{{- end }}
{{- $_ := unset $job.env "WAYBILL_SCHEMA_MODE" }}
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ include "waybill.fullname" . }}-schema
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "waybill.labels" . | nindent 4 }}
    app.kubernetes.io/component: schema
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
    {{- /* A job that failed stays, with its log. */}}
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  backoffLimit: 3
  activeDeadlineSeconds: {{ int .Values.schemaJob.deadlineSeconds }}
  template:
    metadata:
      labels: {{- merge (dict "app.kubernetes.io/component" "schema") (fromYaml (include "waybill.labels" .)) (.Values.podLabels | default dict) | toYaml | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      {{- include "waybill.pod" $job | nindent 6 }}
      restartPolicy: Never
      containers:
        - name: schema
          {{- include "waybill.container" $job | nindent 10 }}
          args: [schema, apply]
          env: {{- include "waybill.env" $job | trim | nindent 12 }}
          volumeMounts: {{- include "waybill.volumeMounts" $job | nindent 12 }}
      volumes: {{- include "waybill.volumes" $job | nindent 8 }}
{{- end }}
