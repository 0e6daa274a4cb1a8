// Package pubsub sends to Google Cloud Pub/Sub. Import it to subscribe URLs such as
// pubsub://pubsub.googleapis.com/projects/PROJECT/topics/NAME.
package pubsub

import (
	"encoding/json"
	"regexp"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"

	"github.com/waybillhq/waybill/internal/base/units"
	"github.com/waybillhq/waybill/pkg/broker"
	"github.com/waybillhq/waybill/pkg/broker/internal/address"
	"github.com/waybillhq/waybill/pkg/broker/internal/batch"
)

const (
	scope  = "https://www.googleapis.com/auth/pubsub"
	maxKey = 8 * units.KiB
)

var form = address.Form{
	Example: "pubsub://pubsub.googleapis.com/projects/PROJECT/topics/NAME", Secure: "pubsub", Port: 8085, SecurePort: 443,
	Path: regexp.MustCompile(`^projects/[\w.:-]{1,100}/topics/[A-Za-z][\w.~+%-]{2,254}$`),
}

// ownHosts are Pub/Sub's global, locational, regional and private endpoints.
var ownHosts = regexp.MustCompile(`^(([a-z0-9-]+-)?pubsub|pubsub\.[a-z0-9-]+\.rep|pubsub-[a-z0-9]+\.p)\.googleapis\.com:443$`)

// All the messages of a request must have the same ordering key.
var limits = batch.Limits{Messages: 1000, Bytes: units.MiB, AtOnce: 1024, BySubject: true}

func init() {
	credentials := []string{"service_account_key", "identity"}
	broker.Register(batch.Driver([]string{form.Secure, "pubsub+http"}, credentials, limits, parse))
}

type target struct {
	hostPort, topic string
	tls             bool

	// With neither of these, it is an emulator.
	tokens            oauth2.TokenSource
	hasServerIdentity bool
}

func parse(to broker.Address) (target, error) {
	r := form.Read(to)
	t := target{hostPort: r.HostPort, topic: r.Path, tls: r.TLS, hasServerIdentity: r.ServerIdentity(ownHosts)}
	key, isGoogle := to.Credentials["service_account_key"], r.TLS && ownHosts.MatchString(r.HostPort)
	switch {
	case isGoogle && t.hasServerIdentity == (key != ""):
		r.Failf("Pub/Sub needs either the credential service_account_key, or identity")
	case key != "" && !isGoogle:
		r.Failf("a service account's tokens are shown only to Google's own hosts, as in %s", form.Example)
	case key != "":
		t.tokens = readKey(r, []byte(key))
	}
	return t, r.Err()
}

// readKey takes only a service account's key. Google's other kinds of credential name files, commands and URLs. The
// key signs its own tokens, so the token_uri in it is never used.
func readKey(r *address.Reader, key []byte) oauth2.TokenSource {
	var file struct {
		Type  string `json:"type"`
		Email string `json:"client_email"`
	}
	switch {
	case len(key) > maxKey:
		r.Failf("the credential service_account_key has %s; the limit is %s", units.Size(len(key)), units.Size(maxKey))
	case json.Unmarshal(key, &file) != nil || file.Type != "service_account" || file.Email == "":
		r.Failf(`the credential service_account_key must be the JSON of a key whose type is "service_account"`)
	default:
		tokens, err := google.JWTAccessTokenSourceWithScope(key, scope)
		if err != nil {
			r.Failf("the credential service_account_key has no private_key that can sign") // The error may quote the key.
		}
		return tokens
	}
	return nil
}
