package wire

import "time"

// SourceOptions create a source, or replace all that it has.
type SourceOptions struct {
	Provider       string         `json:"provider,omitempty" doc:"A service by its name, like github, stripe or twilio, or else hmac, token or none. If it is left out, the source takes no webhooks, and is a queue for jobs from Go."`
	Secret         string         `json:"secret,omitempty" writeOnly:"true" doc:"Shared with the provider, or its public key. If it is left out, the stored one is kept."`
	SecretOverlap  Duration       `json:"secret_overlap,omitempty" doc:"How long the stored secret stays valid, if this one is another."`
	Tolerance      Duration       `json:"tolerance,omitempty" doc:"How far a signed time may be from now. The default is 5m for most providers."`
	Custom         CustomProvider `json:"custom,omitzero" doc:"The format, for hmac, token and none."`
	Delay          Duration       `json:"delay,omitempty" doc:"How long each webhook is held back."`
	SubjectPaths   []string       `json:"subject_paths,omitempty" doc:"Places in the body, like repository.id. Their values, joined by slashes, are the subject."`
	TypeSuffixPath string         `json:"type_suffix_path,omitempty" doc:"A place in the body, like action, whose value is appended to the type."`

	QueryParameters []string `json:"query_parameters,omitempty" doc:"Names of the parameters in a webhook's URL that are kept and forwarded. All others are dropped."`
	SignedURL       string   `json:"signed_url,omitempty" doc:"The source's address as a provider that signs the URL has it, if that is not under the public URL."`
	VerifyToken     string   `json:"verify_token,omitempty" writeOnly:"true" doc:"What Meta sends when it checks the URL. If it is left out, the stored one is kept."`

	FanOutOnly bool `json:"fan_out_only,omitempty" doc:"Only the subscriptions that name it get its webhooks. Its own queue holds no work."`
	Spread     bool `json:"spread,omitempty" doc:"On a sharded keyspace, divide its events among the partitions. It can be set only while the source has no events there, and stays set."`

	QueueOptions
}

// CustomProvider describes the webhooks of a provider that Waybill does not know by name.
type CustomProvider struct {
	Header          string `json:"header,omitempty" doc:"Holds the signature or token. The default for token is Authorization, with the prefix Bearer."`
	Prefix          string `json:"prefix,omitempty" doc:"Stands before the signature or token, like sha256=."`
	Algorithm       string `json:"algorithm,omitempty" doc:"sha256, which is the default, sha1 or sha512."`
	Encoding        string `json:"encoding,omitempty" doc:"hex, which is the default, or base64."`
	Signed          string `json:"signed,omitempty" doc:"A template of what is signed, with {body} and perhaps {timestamp}, {id} and {url}. The default is {body}."`
	TimestampHeader string `json:"timestamp_header,omitempty" doc:"Holds the signed time."`
	IDHeader        string `json:"id_header,omitempty" doc:"Holds the delivery id."`
	IDPath          string `json:"id_path,omitempty" doc:"Where the body has the delivery id."`
	TypeHeader      string `json:"type_header,omitempty" doc:"Holds the event's type."`
	TypePath        string `json:"type_path,omitempty" doc:"Where the body has the event's type."`
	TimestampPrefix string `json:"timestamp_prefix,omitempty" doc:"Stands before a time that is in the signature's header, like t=."`
	Separator       string `json:"separator,omitempty" doc:"Between that header's items. The default is a comma."`
	TimestampFormat string `json:"timestamp_format,omitempty" doc:"seconds, which is the default, milliseconds or iso8601."`
	Username        string `json:"username,omitempty" doc:"For token: Basic authentication, with the secret as the password."`
}

// Source receives webhooks or jobs, and feeds the queue of the same name. It never shows its secret.
type Source struct {
	Name           string         `json:"name"`
	Provider       string         `json:"provider,omitempty"`
	Path           string         `json:"path,omitempty" doc:"Where the provider should post."`
	WebhookURL     string         `json:"webhook_url,omitempty" doc:"The signed_url, or else the public URL and that path, if one is set and this address takes webhooks."`
	Delay          Duration       `json:"delay,omitempty"`
	SubjectPaths   []string       `json:"subject_paths,omitempty"`
	TypeSuffixPath string         `json:"type_suffix_path,omitempty"`
	Tolerance      Duration       `json:"tolerance,omitempty"`
	Custom         CustomProvider `json:"custom,omitzero"`

	QueryParameters []string `json:"query_parameters,omitempty"`
	SignedURL       string   `json:"signed_url,omitempty"`

	FanOutOnly bool `json:"fan_out_only,omitempty"`
	Spread     bool `json:"spread,omitempty"`

	PreviousSecretExpiresAt time.Time `json:"previous_secret_expires_at,omitzero"`
	QueueState
}

// SourceRotation gives a source a new secret.
type SourceRotation struct {
	Secret  string    `json:"secret" writeOnly:"true" doc:"The one that the provider has, or is about to be given."`
	Overlap *Duration `json:"overlap,omitempty" doc:"How long the present secret stays valid too. The default is 24h."`
}

// Receipt is the answer to a webhook that was stored.
type Receipt struct {
	ID        string `json:"id" doc:"The event's id. A repeat gets that of the first."`
	Duplicate bool   `json:"duplicate"`
	Requeued  bool   `json:"requeued,omitempty" doc:"The event had ended dead, and this repeat queued it again."`
}
