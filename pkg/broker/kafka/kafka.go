// Package kafka sends to Kafka, or to anything that speaks its protocol. Import it to subscribe URLs such as
// kafka://HOST:9092?topic=NAME.
package kafka

import (
	"regexp"

	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"github.com/waybillhq/waybill/internal/base/units"
	"github.com/waybillhq/waybill/pkg/broker"
	"github.com/waybillhq/waybill/pkg/broker/internal/address"
	"github.com/waybillhq/waybill/pkg/broker/internal/batch"
)

var form = address.Form{
	Example: "kafka://HOST:9092?topic=NAME", Secure: "kafka+tls", Port: 9092, SecurePort: 9092,
	Parameters: []string{"topic", "sasl"},
}

var topicName = regexp.MustCompile(`^[A-Za-z0-9._-]+$`)

// A batch stays under the megabyte that a broker takes by default.
var limits = batch.Limits{Messages: 1000, Bytes: 900 * units.KiB, AtOnce: 1}

func init() {
	broker.Register(batch.Driver([]string{"kafka", form.Secure}, []string{"username", "password"}, limits, parse))
}

type target struct {
	hostPort, topic string
	tls             bool

	// login is nil if there are no credentials.
	login sasl.Mechanism
}

func parse(to broker.Address) (target, error) {
	r := form.Read(to)
	r.Require("topic")
	t := target{hostPort: r.HostPort, tls: r.TLS, topic: r.Text("topic", 249)}
	if !topicName.MatchString(t.topic) {
		r.Failf("the url's topic must be letters, digits, dots, dashes and underscores")
	}
	user, password := r.Pair("username", "password")
	switch mechanism := r.Choice("sasl", "plain", "scram-sha-256", "scram-sha-512"); {
	case user == "" && r.Has("sasl"):
		r.Failf("the url's sasl needs the credentials username and password")
	case user == "":
	case mechanism == "plain":
		t.login = plain.Auth{User: user, Pass: password}.AsMechanism()
	case mechanism == "scram-sha-256":
		t.login = scram.Auth{User: user, Pass: password}.AsSha256Mechanism()
	default:
		t.login = scram.Auth{User: user, Pass: password}.AsSha512Mechanism()
	}
	return t, r.Err()
}
