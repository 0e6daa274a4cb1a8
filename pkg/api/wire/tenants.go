package wire

import "time"

// TenantLimits are what one tenant may use. One that is left out has the value in the server's settings.
type TenantLimits struct {
	MaxSubscriptions int     `json:"max_subscriptions,omitempty" doc:"Up to 20,000."`
	APIRate          float64 `json:"api_rate,omitempty" doc:"The requests a second that its keys and its portal may make to each replica."`
}

// Tenant has a tenant's own limits.
type Tenant struct {
	Name string `json:"name"`
	TenantLimits
}

// PortalLinkOptions describe a link that logs a tenant's customer in to the portal.
type PortalLinkOptions struct {
	Tenant   string    `json:"tenant" doc:"Whose portal it opens. It cannot be empty."`
	TTL      *Duration `json:"ttl,omitempty" doc:"How long it can be opened, up to 24h. The default is 15m. A login then lasts 4 hours."`
	ReadOnly bool      `json:"read_only,omitempty"`
	User     string    `json:"user,omitempty" doc:"What the audit log calls whoever opens it."`
}

// PortalLink logs a browser in.
type PortalLink struct {
	URL       string    `json:"url"`
	ExpiresAt time.Time `json:"expires_at"`
	ReadOnly  bool      `json:"read_only" doc:"Also true if the key that made it cannot manage subscriptions."`
}

// PortalLogout names the tenant whose links and sessions are to end.
type PortalLogout struct {
	Tenant string `json:"tenant"`
}
