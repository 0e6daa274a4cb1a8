// Package nats sends to NATS JetStream. Import it to subscribe URLs such as nats://HOST:4222?subject=events.{type}.
package nats

import (
	"regexp"

	"github.com/nats-io/nkeys"

	"github.com/waybillhq/waybill/internal/base/units"
	"github.com/waybillhq/waybill/pkg/broker"
	"github.com/waybillhq/waybill/pkg/broker/internal/address"
	"github.com/waybillhq/waybill/pkg/broker/internal/batch"
)

// maxSubject keeps a message's first line well under the length at which a server closes the connection.
const maxSubject = 2048

var form = address.Form{
	Example: "nats://HOST:4222?subject=events.{type}", Secure: "nats+tls", Port: 4222, SecurePort: 4222,
	Parameters: []string{"subject", "tls_first"},
}

// plainSubject has no wildcard, white space or empty word. Those that begin with $ are the server's own API.
var plainSubject = regexp.MustCompile(`^[^$.*>\pC\pZ][^.*>\pC\pZ]*(\.[^.*>\pC\pZ]+)*$`)

// Several batches may be under way, since a cluster can drop one message in silence, and a stream drops a late repeat.
var limits = batch.Limits{Messages: 256, Bytes: units.MiB, AtOnce: 1024}

func init() {
	credentials := []string{"username", "password", "token", "nkey_seed", "jwt"}
	broker.Register(batch.Driver([]string{"nats", form.Secure}, credentials, limits, parse))
}

type target struct {
	hostPort      string
	tls, tlsFirst bool
	subject       address.Route

	username, password, token, jwt string
	key                            nkeys.KeyPair
}

func parse(to broker.Address) (target, error) {
	r := form.Read(to)
	r.Require("subject")
	t := target{
		hostPort: r.HostPort, tls: r.TLS, tlsFirst: r.Choice("tls_first", "false", "true") == "true",
		subject: r.Route("subject", 255), token: to.Credentials["token"], jwt: to.Credentials["jwt"],
	}
	if to.Credentials["username"] != "" && to.Credentials["password"] == "" {
		r.Failf("the credentials username and password must be given together; a token goes in the credential token")
	}
	t.username, t.password = r.Pair("username", "password")
	if seed := to.Credentials["nkey_seed"]; seed != "" {
		var err error
		if t.key, err = nkeys.FromSeed([]byte(seed)); err != nil {
			r.Failf("the credential nkey_seed must be the seed itself, which begins with SU")
		}
	}
	switch {
	case !plainSubject.MatchString(t.subject.For(broker.Message{})):
		r.Failf("the url's subject must be words between dots, with no space, * or >, and must not begin with $")
	case t.tlsFirst && !t.tls:
		r.Failf("tls_first needs a url that starts with %s://", form.Secure)
	case t.jwt != "" && t.key == nil:
		r.Failf("the credential jwt needs its nkey_seed")
	}
	return t, r.Err()
}
