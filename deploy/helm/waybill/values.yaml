# docs/kubernetes.md explains these. values.schema.json refuses any other key.

image:
  repository: "" # Where you pushed the image, such as registry.example.com/waybill.
  tag: ""
  digest: "" # sha256:..., beside the tag or in its place.
  pullPolicy: IfNotPresent
  pullSecrets: [] # Names of Secrets.

# For each secret setting, the Secret of yours and the key that hold it. They reach Waybill as files. You can add
# db_password, extra_secret_keys, schema_url, sender_proxy, archive_secret_key and oidc_client_secret.
secrets:
  db: {name: waybill, key: db}
  admin_token: {name: waybill, key: admin-token}
  secret_key: {name: waybill, key: secret-key}

# Names of more Secrets. Each key becomes the file /secrets/NAME/KEY, for a secret_ref or a certificate authority.
mountedSecrets: []

# A Secret of the type kubernetes.io/tls. With it, the pods speak only HTTPS.
tlsSecret: ""

# The contents of waybill.yaml: settings, sources, subscriptions, consumers and event types. A change rolls the pods.
config:
  log: {format: json}

drain:
  # How long a pod goes on taking webhooks after SIGTERM. Make it longer than your load balancer takes to drop a pod.
  delaySeconds: 15
  # How long the requests in progress, in and out, may take after that.
  timeoutSeconds: 20

# Runs waybill schema apply before each install and upgrade. The pods then run no DDL.
schemaJob:
  enabled: false
  db: {} # The name and key of a URL for a role that may change the schema. The default is the pods' own.
  deadlineSeconds: 3600

serviceMonitor:
  enabled: false
  token: {} # The name and key of an API key with the scope inspect. The default is the admin token.
  interval: 30s
  labels: {} # Those by which your Prometheus selects it.
  tlsConfig: {} # For use with tlsSecret.

fullnameOverride: ""

podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  fsGroup: 65532
  seccompProfile: {type: RuntimeDefault}

securityContext:
  readOnlyRootFilesystem: true
  allowPrivilegeEscalation: false
  capabilities: {drop: [ALL]}

# More Deployments by name, each with a Service and a disruption budget of its own. Each needs roles, and can have any of
# the keys below. It takes the others from the main Deployment, except service.
extraDeployments: {}

# The main Deployment

roles: [all]
replicas: 2

service:
  type: ClusterIP
  port: 8470
  annotations: {}

disruptionBudget:
  enabled: true
  maxUnavailable: 1

resources:
  requests: {cpu: 100m, memory: 512Mi}

# Variables by name. A value is text, or what would go under valueFrom.
env: {}

serviceAccountName: ""
priorityClassName: ""
podLabels: {}
podAnnotations: {}
nodeSelector: {}
tolerations: []
affinity: {}
topologySpreadConstraints: # One with no labelSelector gets that of its Deployment.
  - {topologyKey: kubernetes.io/hostname, maxSkew: 1, whenUnsatisfiable: ScheduleAnyway}
