# Every other value that the chart has, with the numbers and names that YAML could mistake.
image:
  digest: sha256:0000000000000000000000000000000000000000000000000000000000000000
  pullPolicy: Always
  pullSecrets: [registry]
secrets:
  db: {name: "123", key: "true"}
  db_password: {name: waybill, key: password}
  extra_secret_keys: {name: waybill, key: old-keys}
  schema_url: {name: waybill, key: direct-db}
  sender_proxy: {name: waybill, key: proxy}
  archive_secret_key: {name: waybill, key: s3}
  oidc_client_secret: {name: waybill, key: oidc}
mountedSecrets: [providers, db.example.com]
tlsSecret: certificate
config:
  schema: {name: hooks, large_table: 10000000}
drain: {delaySeconds: 900, timeoutSeconds: 60}
schemaJob: {enabled: true, deadlineSeconds: 10000000}
serviceMonitor:
  enabled: true
  token: {name: prometheus, key: waybill}
  interval: 1m
  labels: {release: prometheus}
  tlsConfig: {serverName: hooks.example.com}
fullnameOverride: a-name-that-is-as-long-as-the-chart-allows
podSecurityContext: {runAsUser: 1000650000, runAsGroup: null, fsGroup: 1000650000}
replicas: null
service:
  annotations: {example.com/internal: "true"}
disruptionBudget: {maxUnavailable: 25%}
resources:
  limits: {memory: 1073741824, cpu: 1.5}
env:
  WAYBILL_MAX_CLIENTS: 1000000
  WAYBILL_SENDER_TENANT_BROKERS: false
  OTEL_EXPORTER_OTLP_HEADERS: {secretKeyRef: {name: tracing, key: headers}}
serviceAccountName: waybill
priorityClassName: system-cluster-critical
podLabels: {team: payments}
podAnnotations: {example.com/owner: payments}
nodeSelector: {kubernetes.io/os: linux}
tolerations: [{key: dedicated, operator: Exists}]
affinity:
  podAntiAffinity:
    requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: db}}}]
topologySpreadConstraints: [{topologyKey: topology.kubernetes.io/zone, maxSkew: 1, whenUnsatisfiable: DoNotSchedule}]
extraDeployments:
  twenty-letters-it-is: {roles: [portal], env: {WAYBILL_LOG_LEVEL: debug}}
