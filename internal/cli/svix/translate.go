package svix

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/secret/signing"
	"github.com/waybillhq/waybill/internal/sender/endpoint"
	"github.com/waybillhq/waybill/pkg/api"
	"github.com/waybillhq/waybill/pkg/api/wire"
)

// translation is the subscription that an endpoint becomes.
type translation struct {
	// options lack a name and Enabled, which depend on what Waybill has already. Their Secret is empty if Svix's cannot
	// be moved.
	options     wire.SubscriptionOptions
	fingerprint fingerprint

	// missingHeaders are the names of those that Svix sends, and that options lack.
	missingHeaders []string

	// missesCredentials is true if Svix has some besides a CA.
	missesCredentials bool

	// gaps are the ways in which a receiver would get something other than before. notes make no difference to it.
	gaps, notes []string
}

// check applies the server's own rules here, so that a dry run foresees a refusal, and each one has its own cause.
func check(options wire.SubscriptionOptions) error {
	return api.ToSubscriptionOptions(options).Validate()
}

// tenantOf returns the name by which the application's sender most likely knows it.
func tenantOf(app application) string {
	if app.UID != "" && check(wire.SubscriptionOptions{Tenant: app.UID}) == nil {
		return app.UID
	}
	return app.ID
}

// translate fails if Waybill would refuse the subscription altogether.
func translate(app application, e webhookEndpoint) (translation, error) {
	t := translation{options: wire.SubscriptionOptions{
		Tenant: tenantOf(app), CreatedBy: origin{app.ID, e.ID}.String(), Signature: wire.Signature{Scheme: "svix"},
	}}
	t.options.RateLimit = new(cmp.Or(e.rate(), app.rate())) // An application's rate is the default of each endpoint.
	address, authorization := splitCredentials(e.URL)
	if err := endpoint.CheckHTTP(address); err != nil { // A subscription could also have a broker's URL, or none.
		return t, err
	}
	t.options.URL = &address
	t.setRouting(e)
	t.setSecret(e.secret.Key)
	t.setHeaders(e, authorization)
	t.setCredentials(e)
	t.noteTransformation(e)
	t.fingerprint = fingerprintOf(e, t)
	t.setLabels(e)
	return t, check(t.options)
}

// splitCredentials turns a URL's user and password into the value of an Authorization header, as Svix does when it sends.
func splitCredentials(address string) (bare, authorization string) {
	u, err := url.Parse(address)
	if err != nil || u.User == nil {
		return address, ""
	}
	password, _ := u.User.Password()
	authorization = "Basic " + base64.StdEncoding.EncodeToString([]byte(u.User.Username()+":"+password))
	u.User = nil
	return u.String(), authorization
}

// setRouting keeps Svix's rule for channels: an endpoint that has some takes only the messages that share one with it.
func (t *translation) setRouting(e webhookEndpoint) {
	types := e.EventTypes
	if len(types) == 0 {
		types = e.FilterTypes
	}
	types = slices.Sorted(slices.Values(types)) // Svix keeps sets, whose order changes between answers.

	var conditions []string
	if check(wire.SubscriptionOptions{EventTypes: types}) == nil {
		t.options.EventTypes = types
	} else {
		conditions = append(conditions, "event.type in "+celList(types))
		t.notes = append(t.notes, "its event types are in its filter, since they are too many for event_types")
	}
	if len(e.Channels) > 0 {
		conditions = append(conditions, "type(event.metadata.channels) == list",
			"event.metadata.channels.exists(c, c in "+celList(e.Channels)+")")
	}
	t.options.Filter = strings.Join(conditions, " && ")
}

func celList(texts []string) string {
	return "[" + strings.Join(slicex.Map(slices.Sorted(slices.Values(texts)), strconv.Quote), ",") + "]"
}

func (t *translation) setSecret(key string) {
	prefix, _, hasPrefix := strings.Cut(key, "_")
	isKnown := !hasPrefix || prefix+"_" == signing.SecretPrefix || signing.IsPrivateKey(key)
	switch {
	case strings.HasPrefix(key, "whpk"):
		t.options.Signature.KeyType = "ed25519"
		t.gaps = append(t.gaps, "Svix gives out only the public half of its signing key; "+
			"rotate to your own copy of the private half, or give the receiver the subscription's public_key")
	case key == "" || !isKnown || check(wire.SubscriptionOptions{Secret: key}) != nil:
		t.gaps = append(t.gaps, "its secret is of a kind that Waybill cannot sign with; "+
			"rotate the subscription's secret, and give the receiver the new one")
	default:
		t.options.Secret = key
	}
}

func (t *translation) setHeaders(e webhookEndpoint, authorization string) {
	given := map[string]string{}
	maps.Copy(given, e.headers.Headers)
	names := slices.Concat(slices.Collect(maps.Keys(given)), e.headers.Sensitive)
	if authorization != "" && !hasHeader(names, "Authorization") { // A header of the endpoint's own beats the URL.
		given["Authorization"] = authorization
	}
	for _, name := range slices.Sorted(slices.Values(e.headers.Sensitive)) {
		delete(given, name)
		t.leaveOutHeader(name, "Svix does not give out its value; set the subscription's headers yourself")
	}
	t.options.Headers = map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		t.options.Headers[name] = given[name]
		if err := check(wire.SubscriptionOptions{Headers: t.options.Headers, Signature: t.options.Signature}); err != nil {
			delete(t.options.Headers, name)
			t.leaveOutHeader(name, err.Error())
		}
	}
}

func (t *translation) leaveOutHeader(name, why string) {
	t.missingHeaders = append(t.missingHeaders, name)
	t.gaps = append(t.gaps, fmt.Sprintf("its header %.100s is not moved: %s", name, why))
}

func hasHeader(names []string, name string) bool {
	return slices.ContainsFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
}

func (t *translation) setCredentials(e webhookEndpoint) {
	t.missesCredentials = e.oauth != nil || e.mtls != nil
	if e.oauth != nil {
		t.gaps = append(t.gaps, "it uses OAuth, whose secret Svix does not give out; set the subscription's credentials")
	}
	if e.mtls != nil {
		t.gaps = append(t.gaps, "it has a client certificate, which Svix does not give out; set the subscription's credentials")
	}
	t.options.Credentials = map[string]string{}
	if e.ca.Cert == "" {
		return
	}
	t.options.Credentials[endpoint.TLSCA] = e.ca.Cert
	withURL := wire.SubscriptionOptions{Credentials: t.options.Credentials, QueueOptions: t.options.QueueOptions}
	if err := check(withURL); err != nil {
		clear(t.options.Credentials)
		t.gaps = append(t.gaps, "its own CA is not moved: "+err.Error())
	}
}

func (t *translation) noteTransformation(e webhookEndpoint) {
	if script := e.transformation; script.Enabled && script.Code != "" {
		t.gaps = append(t.gaps, "its JavaScript transformation is not moved; write it as the subscription's transform")
	} else if script.Code != "" {
		t.notes = append(t.notes, "its JavaScript transformation, which is switched off, is not moved")
	}
}

// setLabels leaves out what is too large, since a receiver never sees it.
func (t *translation) setLabels(e webhookEndpoint) {
	if err := check(wire.SubscriptionOptions{Description: e.Description}); err != nil {
		t.notes = append(t.notes, "its description is not moved: "+err.Error())
	} else {
		t.options.Description = e.Description
	}
	t.options.Metadata = t.fingerprint.addedTo(e.Metadata)
	if err := check(wire.SubscriptionOptions{Metadata: t.options.Metadata}); err != nil {
		t.notes = append(t.notes, "its metadata is not moved: "+err.Error())
		t.options.Metadata = t.fingerprint.addedTo(nil)
	}
}
