package storage

import (
	"cmp"
	"strings"
	"time"

	"github.com/waybillhq/waybill/internal/base/check"
	"github.com/waybillhq/waybill/internal/base/paste"
	"github.com/waybillhq/waybill/internal/ingest"
	"github.com/waybillhq/waybill/internal/ingest/provider"
	"github.com/waybillhq/waybill/internal/sender/endpoint"
)

// SourceOptions describe a source and its queue.
type SourceOptions struct {
	// Provider says how webhooks are verified and labelled: "bitbucket", "discord", "gitea", "github", "gitlab", "hubspot",
	// "linear", "mailgun", "meta", "microsoft-graph", "paddle", "sendgrid", "shopify", "slack", "square",
	// "standard-webhooks", "stripe", "svix", "twilio" or "zoom", or one that Custom completes: "hmac", "token", or "none",
	// which lets anybody post. If it is empty, the source takes no webhooks, and is a queue for jobs.
	Provider string

	// Secret is shared with the provider. It is stored encrypted and never returned. If it is empty, the stored
	// one is kept. It also signs what goes to the URL: as the provider would or, if that has no signature or token or
	// there is no provider, as Standard Webhooks.
	//
	// For a provider that signs with a private key, it is the public one. Such a source cannot have a URL.
	Secret string

	// SecretOverlap is how long the stored secret stays valid if Secret is another, up to 30 days. Zero replaces it at
	// once, and so does a change of provider. To put the stored secret again leaves a rotation as it is.
	SecretOverlap time.Duration

	// Tolerance is how far the time in a signature may be from this machine's, from a second to a day. The default is
	// 5 minutes for most. It is only for a provider that signs a time.
	Tolerance time.Duration

	// Custom is only for the providers "hmac", "token" and "none".
	Custom CustomProvider

	// Delay holds each webhook back for this long before it can be claimed.
	Delay time.Duration

	// SubjectPaths are up to 10 places in a webhook's JSON body, such as "repository.id". If the body has a value at
	// each, they are joined by slashes to make the event's subject. "a|b" is the first of two that has one.
	SubjectPaths []string

	// TypeSuffixPath is another, such as "action". Its value is appended to the event's type, after a dot.
	TypeSuffixPath string

	// QueryParameters are up to 20 names of parameters in a webhook's URL. Those are kept in [Event.Query], and
	// forwarded. All others are dropped, since a query may hold a token. Few providers sign it.
	QueryParameters []string

	// SignedURL is the source's address as the provider has it, without a query. It is only for a provider that signs
	// the URL, and is needed only if that is neither under the API's public URL nor what the request's Host says.
	SignedURL string

	// VerifyToken is what Meta sends when it checks the URL. Only its hash is stored. If it is empty, that is kept.
	VerifyToken string

	// FanOutOnly gives its events only to the subscriptions that name it. Its own queue then holds no work: each delivery
	// there is completed from the start, as the record by which repeats are recognised.
	FanOutOnly bool

	// Spread divides its events among the partitions of a sharded keyspace, by tenant, or else subject, or else key. It can be
	// set only while the source has no events there, and stays set. On any other database it has no effect.
	Spread bool

	QueueOptions
}

// CustomProvider describes a sender that Waybill does not know by name. The provider "none" takes the fields of the id and
// the type, "token" takes Header, Prefix and Username too, and "hmac" takes all but Username.
type CustomProvider struct {
	// Header holds the signature or token, after Prefix. It is never stored. "hmac" needs one. If "token" has none, it
	// reads Authorization, and Prefix is by default "Bearer ".
	Header string `json:"header,omitempty"`
	Prefix string `json:"prefix,omitempty"`

	// Algorithm is "sha256", which is the default, "sha1" or "sha512". The key is the secret's text as it is.
	Algorithm string `json:"algorithm,omitempty"`

	// Encoding is "hex", which is the default, or "base64".
	Encoding string `json:"encoding,omitempty"`

	// Signed is a template of what is signed, such as "{id}.{timestamp}.{body}". It can also have {url}. The
	// default is "{body}".
	Signed string `json:"signed,omitempty"`

	// TimestampHeader holds the {timestamp}.
	TimestampHeader string `json:"timestamp_header,omitempty"`

	// IDHeader or IDPath, which is like one of [SourceOptions.SubjectPaths], finds the delivery id. Without one, a
	// repeat is stored as a new event.
	IDHeader string `json:"id_header,omitempty"`
	IDPath   string `json:"id_path,omitempty"`

	// TypeHeader or TypePath finds the event's type. Without one, that is the source's name.
	TypeHeader string `json:"type_header,omitempty"`
	TypePath   string `json:"type_path,omitempty"`

	// TimestampPrefix is for a {timestamp} that is in Header, as "t=" is in "t=1700000000,v1=5257a8". Separator stands
	// between the items of such a header: ",", which is the default, ";", " ", "&" or "|".
	TimestampPrefix string `json:"timestamp_prefix,omitempty"`
	Separator       string `json:"separator,omitempty"`

	// TimestampFormat is "seconds" since 1970, which is the default, "milliseconds" or "iso8601".
	TimestampFormat string `json:"timestamp_format,omitempty"`

	// Username makes "token" use Basic authentication, with the secret as the password.
	Username string `json:"username,omitempty"`
}

// Validate returns what PutSource would find wrong with the options by themselves.
func (o SourceOptions) Validate() error {
	return o.tidied().validate()
}

func (o SourceOptions) validate() error {
	if err := o.checkProvider(); err != nil {
		return check.InField("provider", err)
	}
	if o.FanOutOnly && o.hasDestination() {
		return errorf(ErrInvalid, "a source that only fans out has no url; give the url to a subscription that names it")
	}
	if o.MaxAge > 0 && o.Delay >= o.MaxAge {
		return errorf(ErrInvalid,
			"the delay must be shorter than the maximum age, or every webhook would become a dead letter")
	}
	return cmp.Or(
		check.InField("secret", checkSecretText(o.Secret)),
		check.InField("secret_overlap", checkDuration("overlap", o.SecretOverlap, 0, maxOverlap)),
		check.InField("delay", checkDelay("delay", o.Delay)),
		check.InField("subject_paths", provider.Paths{Subject: o.SubjectPaths}.Check()),
		check.InField("type_suffix_path", provider.Paths{TypeSuffix: o.TypeSuffixPath}.Check()),
		check.InField("query_parameters", ingest.CheckQueryParameters(o.settings().QueryParameters)),
		check.InField("verify_token", check.Text("verify token", o.VerifyToken, maxSecret)),
		check.InField("provider", o.settings().providerOptions().Check(o.Provider)),
		check.InField("signed_url", o.checkSignedURL()),
		o.check(),
		check.InField("url", checkForwarding(o.Provider, o.Secret, o.hasDestination())),
		check.InField("secret", ingest.CheckSecret(o.Provider, o.Secret)),
	)
}

func (o SourceOptions) checkSignedURL() error {
	settings := o.settings()
	if settings.SignedURL == "" {
		return nil
	}
	if p, _ := provider.Find(o.Provider); !p.With(settings.providerOptions()).SignsURL {
		return errorf(ErrInvalid, "this source's provider does not sign the URL, so it takes no signed_url")
	}
	if err := endpoint.CheckHTTP(settings.SignedURL); err != nil {
		return errorf(ErrInvalid, "signed_url: %w", err)
	}
	if strings.ContainsAny(settings.SignedURL, "?# ") {
		return errorf(ErrInvalid, "the signed_url can have no query, fragment or space; the query is taken from each request")
	}
	return nil
}

// checkForwarding refuses a url for a source that could not sign what goes there. The secret may be empty.
func checkForwarding(providerName, secret string, hasURL bool) error {
	if p, _ := provider.Find(providerName); !hasURL || p.Open || !p.OnlyVerifies(secret) {
		return nil
	}
	return errorf(ErrInvalid, "this %s source has only a public key, so it cannot sign what goes to a url; "+
		"instead, create a subscription with that url, and name the source in its sources", providerName)
}

func (o SourceOptions) checkProvider() error {
	p, known := provider.Find(o.Provider)
	choices := strings.Join(provider.Names(), ", ")
	signsNothing := o.Secret != "" && !o.hasDestination()
	hasPaths := len(o.SubjectPaths) > 0 || o.TypeSuffixPath != ""
	switch {
	case p.Open && signsNothing:
		return errorf(ErrInvalid, "the provider none checks no secret, and takes one only to sign what goes to a url; "+
			"to check one, use token or hmac")
	case known:
		return nil
	case o.Provider != "":
		return errorf(ErrInvalid, "the provider %.40q is not one that this version supports: %s", o.Provider, choices)
	case signsNothing || o.Delay != 0 || hasPaths:
		return errorf(ErrInvalid, "a secret, delay or path needs a provider: %s", choices)
	case len(o.settings().QueryParameters) > 0:
		return errorf(ErrInvalid, "query parameters need a provider: %s", choices)
	case o.SignedURL != "" || o.VerifyToken != "":
		return errorf(ErrInvalid, "a signed_url or verify token needs a provider: %s", choices)
	case o.Tolerance != 0 || o.Custom != CustomProvider{}:
		return errorf(ErrInvalid, "a tolerance or custom format needs a provider: %s", choices)
	}
	return nil
}

// sourceSettings is how a source reads its webhooks, as its options column stores it.
type sourceSettings struct {
	provider.Paths
	Tolerance int64          `json:"tolerance,omitempty"` // In microseconds, as every stored duration is.
	Custom    CustomProvider `json:"custom,omitzero"`

	QueryParameters []string `json:"query_parameters,omitempty"`
	SignedURL       string   `json:"signed_url,omitempty"`
	VerifyTokenHash string   `json:"verify_token_hash,omitempty"`
}

func (s sourceSettings) providerOptions() provider.Options {
	return provider.Options{
		Tolerance: durationOf(s.Tolerance), Custom: provider.Custom(s.Custom), VerifyToken: s.VerifyTokenHash,
	}
}

func (o SourceOptions) settings() sourceSettings {
	// A prefix and the separator are taken as they are, since a space can be a part of them.
	c := &o.Custom
	for _, word := range []*string{&c.Header, &c.Algorithm, &c.Encoding, &c.TimestampHeader, &c.TimestampFormat, &c.Username} {
		*word = paste.Value(*word)
	}
	return sourceSettings{
		Paths:     provider.Paths{Subject: o.SubjectPaths, TypeSuffix: o.TypeSuffixPath},
		Tolerance: o.Tolerance.Microseconds(), Custom: o.Custom,
		QueryParameters: ingest.TidyQueryParameters(o.QueryParameters),
		SignedURL:       paste.Value(o.SignedURL), VerifyTokenHash: provider.HashVerifyToken(paste.Value(o.VerifyToken)),
	}
}
