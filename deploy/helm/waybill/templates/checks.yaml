{{- /* This renders nothing. It refuses the values of which values.schema.json could not say what to do instead. */}}

{{- /* The settings that the chart gives, and the value for each. */}}
{{- $given := dict
  "listen" "service.port" "ingest.listen" "extraDeployments" "roles" "roles" "config" "config"
  "shutdown_delay" "drain.delaySeconds" "shutdown_timeout" "drain.timeoutSeconds" "tls.cert" "tlsSecret" "tls.key" "tlsSecret"
}}
{{- $secret := list
  "db" "db_password" "admin_token" "secret_key" "extra_secret_keys" "schema.url" "sender.proxy" "archive.secret_key" "oidc.client_secret"
}}
{{- range $setting := $secret }}
{{- $value := print "secrets." (replace "." "_" $setting) }}
{{- $given = merge $given (dict $setting $value (print $setting "_file") $value) }}
{{- end }}

{{- range $setting, $value := $given }}
{{- $found := $.Values.config }}
{{- range $key := splitList "." $setting }}
{{- if kindIs "map" $found }}{{ $found = get $found $key }}{{ else }}{{ $found = "" }}{{ end }}
{{- end }}
{{- if $found }}{{ fail (printf "config cannot have %s; use the value %s" $setting $value) }}{{ end }}
{{- $variable := print "WAYBILL_" (upper (replace "." "_" $setting)) }}
{{- range $d := include "waybill.deployments" $ | fromJson }}
{{- if hasKey ($d.env | default dict) $variable }}{{ fail (printf "env cannot have %s; use the value %s" $variable $value) }}{{ end }}
{{- end }}
{{- end }}

{{- range $kind := list "sources" "subscriptions" }}
{{- range $entry := get ($.Values.config | default dict) $kind | default list }}
{{- if or $entry.secret $entry.credentials }}
{{- fail (printf "config.%s: the secret of %s would be in a ConfigMap; use mountedSecrets, with secret_ref or credential_refs" $kind $entry.name) }}
{{- end }}
{{- end }}
{{- end }}

{{- range $name := list "main" "schema" }}
{{- if hasKey ($.Values.extraDeployments | default dict) $name }}
{{- fail (printf "extraDeployments cannot have %s, since the chart uses that name; choose another" $name) }}
{{- end }}
{{- end }}
