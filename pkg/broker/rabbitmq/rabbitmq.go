// Package rabbitmq sends to RabbitMQ, over AMQP 0-9-1. Import it to subscribe URLs such as
// amqp://HOST:5672/VHOST?exchange=NAME.
package rabbitmq

import (
	"cmp"
	"regexp"

	"github.com/waybillhq/waybill/internal/base/units"
	"github.com/waybillhq/waybill/pkg/broker"
	"github.com/waybillhq/waybill/pkg/broker/internal/address"
	"github.com/waybillhq/waybill/pkg/broker/internal/batch"
)

// maxName is the length of AMQP's short strings: names, routing keys and properties.
const maxName = 255

var form = address.Form{
	Example: "amqp://HOST:5672/VHOST?exchange=NAME", Secure: "amqps", Port: 5672, SecurePort: 5671,
	Path: regexp.MustCompile(`^.{0,255}$`), Parameters: []string{"exchange", "routing_key", "queue"},
}

var limits = batch.Limits{Messages: 256, Bytes: 4 * units.MiB, AtOnce: 1}

func init() {
	broker.Register(batch.Driver([]string{"amqp", form.Secure}, []string{"username", "password"}, limits, parse))
}

type target struct {
	hostPort           string
	tls                bool
	username, password string

	vhost, exchange string
	routingKey      address.Route
}

func parse(to broker.Address) (target, error) {
	r := form.Read(to)
	t := target{hostPort: r.HostPort, tls: r.TLS, vhost: cmp.Or(r.Path, "/"), exchange: r.Text("exchange", maxName)}
	t.username, t.password = r.Pair("username", "password")
	switch {
	case r.Has("exchange") == r.Has("queue"):
		r.Failf("the url needs either the parameter exchange or queue, as in %s", form.Example)
	case r.Has("queue") && r.Has("routing_key"):
		r.Failf("the url's routing_key is for an exchange, and not for a queue")
	case r.Has("queue"):
		t.routingKey = r.Route("queue", maxName) // The exchange with no name routes to every queue by its name.
	case r.Has("routing_key"):
		t.routingKey = r.Route("routing_key", maxName)
	default:
		t.routingKey = address.Route{"{type}"}
	}
	if t.username == "" && to.Credentials["tls_cert"] == "" {
		r.Failf("RabbitMQ needs the credentials username and password, or %s:// and a client certificate", form.Secure)
	}
	return t, r.Err()
}
