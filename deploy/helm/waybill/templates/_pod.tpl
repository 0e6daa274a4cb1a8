{{/*
What the Deployments' pods and the schema job's have in common. Each template takes the values that apply to the pod, in
which secrets has only those that it needs.
*/}}

{{- define "waybill.pod" -}}
{{- /* Service links would set WAYBILL_PORT and more. */ -}}
enableServiceLinks: false
automountServiceAccountToken: false
{{- range $key := list "serviceAccountName" "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
{{- with get $ $key }}
{{ toYaml (dict $key .) }}
{{- end }}
{{- end }}
{{- with .image.pullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ quote . }}
  {{- end }}
{{- end }}
securityContext: {{- toYaml .podSecurityContext | nindent 2 }}
{{- end }}

{{- define "waybill.container" -}}
{{- if not (and .image.repository (or .image.tag .image.digest)) -}}
{{- fail "set image.repository, and image.tag or image.digest, to where you pushed the image" -}}
{{- end -}}
image: "{{ .image.repository }}{{ with .image.tag }}:{{ . }}{{ end }}{{ with .image.digest }}@{{ . }}{{ end }}"
imagePullPolicy: {{ .image.pullPolicy }}
terminationMessagePolicy: FallbackToLogsOnError
securityContext: {{- toYaml .securityContext | nindent 2 }}
resources: {{- toYaml .resources | nindent 2 }}
{{- end }}

{{/* A value as a variable's text. Printed as it is, a large number would get an exponent. */}}
{{- define "waybill.text" -}}
{{- ternary . (toJson .) (kindIs "string" .) | quote -}}
{{- end }}

{{- define "waybill.env" -}}
{{- range $setting, $_ := .secrets }}
- {name: WAYBILL_{{ upper $setting }}_FILE, value: /run/waybill/{{ $setting }}}
{{- end }}
{{- range $name, $value := .env }}
- name: {{ quote $name }}
  {{- if kindIs "map" $value }}
  valueFrom: {{- toYaml $value | nindent 4 }}
  {{- else }}
  value: {{ include "waybill.text" $value }}
  {{- end }}
{{- end }}
{{- end }}

{{/* No mount has a subPath, through which a changed password or certificate would never reach the pod. */}}
{{- define "waybill.volumeMounts" -}}
- {name: tmp, mountPath: /tmp}
- {name: settings, mountPath: /run/waybill, readOnly: true}
{{- range $i, $name := .mountedSecrets }}
- {name: secret-{{ $i }}, mountPath: /secrets/{{ $name }}, readOnly: true}
{{- end }}
{{- end }}

{{- define "waybill.volumes" -}}
- {name: tmp, emptyDir: {}}
- name: settings
  projected:
    defaultMode: 0440
    sources:
      {{- range $setting, $from := .secrets }}
      - secret: {name: {{ quote $from.name }}, items: [{key: {{ quote $from.key }}, path: {{ $setting }}}]}
      {{- end }}
{{- range $i, $name := .mountedSecrets }}
- {name: secret-{{ $i }}, secret: {secretName: {{ quote $name }}, defaultMode: 0440}}
{{- end }}
{{- end }}
