// Package sqs sends to Amazon SQS. Import it to subscribe URLs such as sqs://sqs.us-east-1.amazonaws.com/123456789012/NAME,
// which is the queue's own URL with another scheme.
package sqs

import (
	"regexp"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/waybillhq/waybill/internal/base/units"
	"github.com/waybillhq/waybill/pkg/broker"
	"github.com/waybillhq/waybill/pkg/broker/internal/address"
	"github.com/waybillhq/waybill/pkg/broker/internal/batch"
)

var form = address.Form{
	Example: "sqs://sqs.us-east-1.amazonaws.com/123456789012/NAME", Secure: "sqs", Port: 80, SecurePort: 443,
	Path: regexp.MustCompile(`^[\w-]{1,64}/[\w-]{1,80}(\.fifo)?$`), Parameters: []string{"region"},
}

const regionPattern = `[a-z]{2,4}(?:-[a-z]+)+-\d{1,2}`

var (
	// ownHosts are those of SQS itself, with their region. Other names under amazonaws.com can be anybody's.
	ownHosts = regexp.MustCompile(`^sqs(?:-fips)?\.(` + regionPattern + `)\.(?:amazonaws\.com(?:\.cn)?|api\.aws):443$`)

	regionName = regexp.MustCompile(`^[a-z0-9-]+$`)
)

// A batch stays under 256 KiB, which some services that imitate SQS take at most, even if all of it goes in base64.
var limits = batch.Limits{Messages: 10, Bytes: 180 * units.KiB, AtOnce: 64}

func init() {
	credentials := []string{"access_key_id", "secret_access_key", "session_token", "identity"}
	broker.Register(batch.Driver([]string{form.Secure, "sqs+http"}, credentials, limits, parse))
}

type target struct {
	endpoint, queueURL, region string
	isFIFO                     bool

	// The key is empty if the server's own identity is to be used.
	key               aws.Credentials
	hasServerIdentity bool
}

func parse(to broker.Address) (target, error) {
	r := form.Read(to)
	t := target{endpoint: "http://" + to.URL.Host, region: r.Text("region", 40), isFIFO: strings.HasSuffix(r.Path, ".fifo")}
	if r.TLS {
		t.endpoint = "https://" + to.URL.Host
	}
	t.queueURL = t.endpoint + "/" + r.Path
	if match := ownHosts.FindStringSubmatch(r.HostPort); match != nil && t.region == "" {
		t.region = match[1]
	}
	if !regionName.MatchString(t.region) {
		r.Failf("the url needs a region such as us-east-1, either in its host or as the parameter region")
	}
	t.key.AccessKeyID, t.key.SecretAccessKey = r.Pair("access_key_id", "secret_access_key")
	t.key.SessionToken = to.Credentials["session_token"]
	if t.hasServerIdentity = r.ServerIdentity(ownHosts); t.hasServerIdentity == t.key.HasKeys() {
		r.Failf("SQS needs either the credentials access_key_id and secret_access_key, or identity")
	}
	return t, r.Err()
}
