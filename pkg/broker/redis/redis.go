// Package redis sends to a stream of Redis or Valkey. Import it to subscribe URLs such as
// redis://HOST:6379/0?stream=NAME.
package redis

import (
	"math"
	"regexp"
	"strconv"

	"github.com/waybillhq/waybill/internal/base/units"
	"github.com/waybillhq/waybill/pkg/broker"
	"github.com/waybillhq/waybill/pkg/broker/internal/address"
	"github.com/waybillhq/waybill/pkg/broker/internal/batch"
)

var form = address.Form{
	Example: "redis://HOST:6379/0?stream=NAME", Secure: "rediss", Port: 6379, SecurePort: 6379,
	Path: regexp.MustCompile(`^\d{0,5}$`), Parameters: []string{"stream", "maxlen", "aof", "replicas", "deduplicate"},
}

var limits = batch.Limits{Messages: 1000, Bytes: 4 * units.MiB, AtOnce: 1}

func init() {
	broker.Register(batch.Driver([]string{"redis", form.Secure}, []string{"username", "password"}, limits, parse))
}

// aofRule says whether a message must be in the server's append-only file before it counts as delivered.
type aofRule string

const (
	aofIfOn     aofRule = "auto"
	aofRequired aofRule = "required"
	aofIgnored  aofRule = "ignore"
)

// placeholder matches those of other brokers. Any other braces may be a cluster's hash tag.
var placeholder = regexp.MustCompile(`\{(type|tenant|subject)\}`)

type target struct {
	hostPort           string
	tls                bool
	username, password string

	database, maxLength, replicas int
	stream                        string
	aof                           aofRule
	mayDeduplicate                bool
}

func parse(to broker.Address) (target, error) {
	r := form.Read(to)
	r.Require("stream")
	t := target{
		hostPort: r.HostPort, tls: r.TLS, username: to.Credentials["username"], password: to.Credentials["password"],
		stream: r.Text("stream", 512), maxLength: r.Number("maxlen", math.MaxInt32), replicas: r.Number("replicas", 16),
		aof:            aofRule(r.Choice("aof", string(aofIfOn), string(aofRequired), string(aofIgnored))),
		mayDeduplicate: r.Choice("deduplicate", "true", "false") == "true",
	}
	t.database, _ = strconv.Atoi(r.Path) // No path is database 0.
	if placeholder.MatchString(t.stream) {
		r.Failf("the url's stream is one key, and takes no placeholder")
	}
	if t.username != "" && t.password == "" {
		r.Failf("the credential username needs a password; in a url, a password alone is written :PASSWORD@HOST")
	}
	return t, r.Err()
}
