package wire

import "time"

// KeyOptions make an API key. An empty Tenant is refused, and so is an empty list of Queues.
type KeyOptions struct {
	Name      string    `json:"name,omitempty" doc:"A note of what it is for."`
	Scopes    []string  `json:"scopes" nullable:"false" doc:"Any of admin, emit, enqueue, work, read, inspect and subscriptions."`
	Tenant    *string   `json:"tenant,omitempty" nullable:"true" doc:"The only one that it reaches. If it is left out, the key reaches all."`
	Queues    *[]string `json:"queues,omitempty" nullable:"true" doc:"The only sources, consumers and subscription ids that it reaches. If it is left out, the key reaches all."`
	ExpiresAt time.Time `json:"expires_at,omitzero" doc:"When it stops working."`
}

// UnmarshalJSON reads a null tenant as an empty one, so that a missing customer id cannot make a key to everything.
func (o *KeyOptions) UnmarshalJSON(text []byte) error {
	type withoutMethods KeyOptions
	return unmarshalNullAsZero(text, (*withoutMethods)(o))
}

// Key is an API key.
type Key struct {
	ID        string    `json:"id"`
	Name      string    `json:"name"`
	Scopes    []string  `json:"scopes" nullable:"false"`
	Tenant    string    `json:"tenant,omitempty"`
	Token     string    `json:"token,omitempty" doc:"Only in the answer that made it."`
	Hint      string    `json:"hint" doc:"The token's first characters."`
	CreatedAt time.Time `json:"created_at"`
	UsedAt    time.Time `json:"used_at,omitzero" doc:"To within a minute."`
	RevokedAt time.Time `json:"revoked_at,omitzero"`
	ExpiresAt time.Time `json:"expires_at,omitzero"`
	Queues    []string  `json:"queues,omitempty"`
}

// KeyQuery filters the list of keys.
type KeyQuery struct {
	Tenant string `query:"tenant" doc:"Only this tenant's."`
	Paging
}
