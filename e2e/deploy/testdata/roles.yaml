# Webhooks, the portal and the background work each have pods of their own.
roles: [api, console]
config:
  sources:
    - {name: github, provider: github, secret_ref: "file:/secrets/providers/github"}
mountedSecrets: [providers]
extraDeployments:
  ingest:
    roles: [ingest]
    replicas: 3
    service: {type: LoadBalancer, port: 80}
  portal:
    roles: [portal]
  background:
    roles: [relay, sender, reaper]
    replicas: 0
    disruptionBudget: {enabled: false}
