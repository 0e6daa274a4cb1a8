package wire

import "time"

// AuditEntry records one administrative change, or one login.
type AuditEntry struct {
	ID        string    `json:"id"`
	Time      time.Time `json:"time"`
	Actor     string    `json:"actor" doc:"A key's id, admin, oidc:SUBJECT, link_N, user:NAME or, if there was nobody, the same as via."`
	ActorName string    `json:"actor_name,omitempty"`
	Via       string    `json:"via" doc:"api, console, portal, cli, configuration, program or sender."`
	Address   string    `json:"address,omitempty" doc:"The peer's, which behind a proxy is the proxy's."`
	Action    string    `json:"action" doc:"A noun and a verb, like subscription.update."`
	Target    string    `json:"target,omitempty"`
	Tenant    string    `json:"tenant,omitempty"`
	Detail    string    `json:"detail,omitempty" doc:"It names the options that changed, and has no secret."`
}

// AuditQuery filters the audit log.
type AuditQuery struct {
	Actor  string `query:"actor" doc:"An actor, or its name."`
	Action string `query:"action" doc:"An action, or its noun alone."`
	Target string `query:"target"`
	Tenant string `query:"tenant"`
	Paging
}
