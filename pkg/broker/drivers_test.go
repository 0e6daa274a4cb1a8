package broker_test

import (
	"net/url"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill/pkg/broker"
	_ "github.com/waybillhq/waybill/pkg/broker/kafka"
	_ "github.com/waybillhq/waybill/pkg/broker/nats"
	_ "github.com/waybillhq/waybill/pkg/broker/pubsub"
	_ "github.com/waybillhq/waybill/pkg/broker/rabbitmq"
	_ "github.com/waybillhq/waybill/pkg/broker/redis"
	_ "github.com/waybillhq/waybill/pkg/broker/sqs"
)

type credentials = map[string]string

const (
	secret = "s3cret"
	queue  = "sqs://sqs.us-east-1.amazonaws.com/123456789012/orders"
	topic  = "pubsub://pubsub.googleapis.com/projects/shop/topics/orders"
)

var (
	login    = credentials{"username": "app", "password": secret}
	awsKey   = credentials{"access_key_id": "AKID", "secret_access_key": secret}
	identity = credentials{"identity": "server"}
)

// check does no I/O, so no test here reaches the hosts that it names.
func check(t *testing.T, text string, given credentials, trusted bool) error {
	t.Helper()
	u, err := url.Parse(text)
	require.NoError(t, err)
	driver, found := broker.Find(u.Scheme)
	require.True(t, found, text)
	for name := range given {
		require.Contains(t, append([]string{"tls_ca", "tls_cert"}, driver.Credentials...), name)
	}
	return driver.Check(broker.Address{URL: u, Credentials: given, Trusted: trusted})
}

func TestGoodAddressesPass(t *testing.T) {
	for text, given := range map[string]credentials{
		"nats://h?subject=events":                                      nil,
		"nats+tls://h:4443/?subject={tenant}.e-{type}&tls_first=true":  {"token": secret},
		"amqp://h?queue=orders":                                        login,
		"amqps://h/%2F?exchange=events&routing_key={subject}":          {"tls_cert": "a certificate"},
		"redis://h:6379/0?stream=orders":                               nil,
		"rediss://[::1]?stream={a}:b&maxlen=9&aof=required&replicas=2": {"password": secret},
		"kafka://h?topic=orders.v1":                                    nil,
		"kafka+tls://h?topic=orders&sasl=scram-sha-512":                login,
		queue + ".fifo": awsKey,
		"sqs://sqs-fips.us-gov-west-1.amazonaws.com/1/orders":          awsKey,
		"sqs+http://h:9324/000000000000/orders?region=elasticmq":       awsKey,
		"pubsub+http://h:8085/projects/example.com:shop/topics/orders": nil,
	} {
		require.NoError(t, check(t, text, given, false), text)
	}
}

func TestBadAddressesSayWhyAndQuoteNoCredential(t *testing.T) {
	keyOf := func(text string) credentials { return credentials{"service_account_key": text} }
	for _, c := range []struct {
		url   string
		given credentials
		want  string
	}{
		{"redis://h/0", nil, "needs the parameter stream, as in redis://HOST:6379/0?stream=NAME"},
		{"redis://h/0?steam=a", nil, `unknown parameter "steam"; did you mean stream?`},
		{"redis://h/0?stream=a&stream=b", nil, "stream more than once"},
		{"redis://h/0?stream=", nil, "stream is empty"},
		{"redis://h/0?stream=a;b", nil, "query cannot be read"},
		{"redis://h/0?stream=a#b", nil, "%23"},
		{"redis://h/0?stream=a&password=" + secret, nil, "unknown parameter"},
		{"redis://h/0?stream=" + strings.Repeat("a", 513), nil, "the limit is 512"},
		{"redis://h/zero?stream=a", nil, "path must be"},
		{"redis:///tmp/socket?stream=a", nil, "must name one host"},
		{"redis://h?stream=a&maxlen=0", nil, "from 1 to"},
		{"redis://h?stream=a&aof=require", nil, "did you mean required?"},
		{"redis://h?stream=a", credentials{"username": secret}, "needs a password"},
		{"nats://a,b?subject=a", nil, "must name one host"},
		{"nats://h/events?subject=a", nil, "must have no path"},
		{"nats://h?subject=a.*", nil, "words between dots"},
		{"nats://h?subject=a..b", nil, "words between dots"},
		{"nats://h?subject=a%0D%0Ab", nil, "words between dots"},
		{"nats://h?subject=$JS.API.STREAM.DELETE.a", nil, "must not begin with $"},
		{"nats://h?subject=a.{typ}", nil, "did you mean {type}?"},
		{"nats://h?subject=a.{type", nil, "unknown placeholder"},
		{"nats://h?subject=a&tls_first=true", nil, "nats+tls://"},
		{"nats://h?subject=a", credentials{"nkey_seed": "/etc/" + secret}, "the seed itself"},
		{"nats://h?subject=a", credentials{"jwt": secret}, "needs its nkey_seed"},
		{"nats://h?subject=a", credentials{"password": secret}, "given together"},
		{"nats://h?subject=a", credentials{"username": secret}, "the credential token"},
		{"kafka://h?topic=a", credentials{"tls_ca": secret}, "does not begin with kafka+tls://"},
		{"redis://h?stream=ev.{type}", nil, "takes no placeholder"},
		{"amqps://h?queue=a", nil, "needs the credentials"},
		{"amqp://h", login, "either the parameter exchange or queue"},
		{"amqp://h?exchange=a&queue=b", login, "either the parameter exchange or queue"},
		{"amqp://h?queue=a&routing_key=b", login, "is for an exchange"},
		{"amqp://h?queue=a", nil, "needs the credentials"},
		{"amqps://h?queue=a&certfile=/etc/ssl/key.pem", nil, "unknown parameter"},
		{"kafka://h?topic=a/b", nil, "letters, digits"},
		{"kafka://h?topic=a&sasl=gssapi", login, "choose from: plain"},
		{"kafka://h?topic=a&sasl=plain", nil, "needs the credentials"},
		{queue, nil, "needs either"},
		{queue, credentials{"access_key_id": "AKID"}, "given together"},
		{queue + "?profile=admin", awsKey, "unknown parameter"},
		{"sqs://h/1/orders", awsKey, "needs a region"},
		{"sqs://sqs.us-east-1.amazonaws.com/orders", awsKey, "path must be"},
		{topic, nil, "needs either"},
		{topic + "?a=b", nil, "must have no parameters"},
		{topic, keyOf("/etc/" + secret + ".json"), "must be the JSON"},
		{topic, keyOf(`{"type": "external_account", "client_email": "a", "credential_source": {"file": "/s3cret"}}`), "must be the JSON"},
		{topic, keyOf(`{"type": "impersonated_service_account", "client_email": "a"}`), "must be the JSON"},
		{topic, keyOf(`{"type": "service_account", "client_email": "a", "private_key": "s3cret"}`), "no private_key that can sign"},
		{topic, keyOf(strings.Repeat(" ", 9000)), "the limit is 8 KiB"},
		{"pubsub://h/projects/shop/topics/orders", keyOf("{}"), "only to Google's own hosts"},
	} {
		err := check(t, c.url, c.given, true)
		require.ErrorContains(t, err, c.want, c.url)
		require.NotContains(t, err.Error(), secret)
	}
}

func TestServersIdentityIsOnlyForTheOperatorAndTheCloudsOwnHosts(t *testing.T) {
	for _, own := range []string{queue, topic, strings.Replace(topic, "//", "//us-east1-", 1)} {
		require.NoError(t, check(t, own, identity, true))
		require.ErrorContains(t, check(t, own, identity, false), "has no tenant")
		require.ErrorContains(t, check(t, own, credentials{"identity": "profile:admin"}, true), `can only be "server"`)
	}
	for _, other := range []string{
		"sqs://sqs.us-east-1.amazonaws.com.example/1/orders?region=us-east-1",
		"sqs://sqs.s3-us-west-2.amazonaws.com/1/orders?region=us-east-1",
		"sqs://sqs.us-east-1.amazonaws.com:8443/1/orders?region=us-east-1",
		"sqs+http://sqs.us-east-1.amazonaws.com:443/1/orders",
		"pubsub://pubsub.googleapis.com.example/projects/shop/topics/orders",
		"pubsub://pubsub.storage.googleapis.com/projects/shop/topics/orders",
		"pubsub+http://pubsub.googleapis.com:443/projects/shop/topics/orders",
	} {
		require.ErrorContains(t, check(t, other, identity, true), "only to the cloud's own hosts", other)
	}
}

func TestProgramLinksOnlyTheClientsThatItImports(t *testing.T) {
	clients := map[string]string{
		"nats": "nats-io/nats.go", "rabbitmq": "amqp091", "redis": "go-redis", "kafka": "franz-go",
		"sqs": "aws-sdk-go", "pubsub": "cloud.google.com/go/pubsub",
	}
	dependenciesOf := func(path string) string {
		dependencies, err := exec.CommandContext(t.Context(), "go", "list", "-deps", path).Output()
		require.NoError(t, err)
		return string(dependencies)
	}
	library, binary := dependenciesOf("../.."), dependenciesOf("../../cmd/waybill")
	for driver, client := range clients {
		require.NotContains(t, library, client)
		require.Contains(t, binary, client)
		linked := dependenciesOf("./" + driver)
		for _, other := range clients {
			require.Equal(t, other == client, strings.Contains(linked, other), "%s and %s", driver, other)
		}
	}
}
