{{/* The name of the main Deployment. It leaves room for another's name behind it. */}}
{{- define "waybill.fullname" -}}
{{- $name := ternary .Release.Name (print .Release.Name "-waybill") (contains "waybill" .Release.Name) -}}
{{- .Values.fullnameOverride | default $name | trunc 42 | trimSuffix "-" -}}
{{- end }}

{{/* Selects all that belongs to the release. */}}
{{- define "waybill.selector" -}}
app.kubernetes.io/name: waybill
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "waybill.labels" -}}
{{ include "waybill.selector" . }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
helm.sh/chart: {{ print .Chart.Name "-" .Chart.Version | replace "+" "_" }}
{{- end }}

{{/* Each Deployment by its component: the values that apply to it, with its name. */}}
{{- define "waybill.deployments" -}}
{{- $fullname := include "waybill.fullname" . -}}
{{- $all := dict "main" (set (deepCopy .Values) "name" $fullname) -}}
{{- range $component, $own := .Values.extraDeployments -}}
{{- /* It must not face the internet only because the main one does. */ -}}
{{- $inherited := set (deepCopy $.Values) "service" (dict "type" "ClusterIP" "port" 8470) -}}
{{- $_ := set $all $component (mergeOverwrite $inherited $own (dict "name" (print $fullname "-" $component))) -}}
{{- end -}}
{{- toJson $all -}}
{{- end }}
