package provider

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill/internal/secret/signing"
)

const (
	formType = "application/x-www-form-urlencoded"

	// These suit every provider.
	rightSecret = "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw"
	otherSecret = "whsec_plJ3nmyCDGBKInavdOK15jsl"

	// forever lets the vectors verify.
	forever = 200 * 365 * 24 * time.Hour
)

var timedHMAC = Custom{Header: "X-Sig", Signed: "{id}.{timestamp}.{body}", TimestampHeader: "X-Time", IDHeader: "X-Id"}

// headers takes names and values.
func headers(pairs ...string) http.Header {
	header := http.Header{}
	for i := 0; i < len(pairs); i += 2 {
		header.Set(pairs[i], pairs[i+1])
	}
	return header
}

func unix(offset time.Duration) string {
	return strconv.FormatInt(time.Now().Add(offset).Unix(), 10)
}

// guarded returns every provider that proves a request with a shared secret, in its headers alone.
func guarded() map[string]Provider {
	all := map[string]Provider{}
	for name, p := range providers {
		if !p.Open && !p.OnlyVerifies("") && name != "mailgun" && name != "microsoft-graph" && !p.SignsURL {
			all[name] = p
		}
	}
	all["hmac"] = all["hmac"].With(Options{Custom: timedHMAC})
	return all
}

const stripeBody = `{
  "id": "evt_123",
  "object": "event",
  "account": "acct_123",
  "api_version": "2017-05-25",
  "created": 1533204620,
  "data": {
    "object": {
      "id": "cus_123",
      "object": "customer",
      "created": 123456789,
      "email": "test@stripe.com",
      "livemode": false,
      "metadata": {}
    }
  },
  "livemode": false,
  "pending_webhooks": 1,
  "request": {
    "id": "req_123",
    "idempotency_key": "idempotency-key-123"
  },
  "type": "customer.created"
}
`

const slackBody = "token=xyzz0WbapA4vBCDEFasx0q6G&team_id=T1DC2JH3J&team_domain=testteamnow&channel_id=G8PSS9T3V&channel_name=foobar" +
	"&user_id=U2CERLKJA&user_name=roadrunner&command=%2Fwebhook-collect&text=&response_url=https%3A%2F%2Fhooks.slack.com%2Fcommands" +
	"%2FT1DC2JH3J%2F397700885554%2F96rGlfmibIGlgcZRskXaIFfN&trigger_id=398738663015.47445629121.803a0bc887a14d10d2c447fce8b6703c"

// The vectors are from the vendors' documentation and their libraries' tests, and from RFC 2202 and RFC 4231.
func TestPublishedVectorsVerifyAndAreLabelled(t *testing.T) {
	slackHeader := headers("Content-Type", formType, "X-Slack-Request-Timestamp", "1531420618",
		"X-Slack-Signature", "v0=a2114d57b48eac39b9ad189dd8316235a7b4a8d21a10bd27519666489c69b503")
	standardHeader := headers("X-Gitlab-Event", "Push Hook", "webhook-id", "msg_p5jXN8AQM9LWM0D4loKWxJek", "webhook-timestamp", "1614265330",
		"webhook-signature", "v1a,hnO3 nonsense v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE=")
	const standardBody, standardID = `{"test": 2432232314}`, "msg_p5jXN8AQM9LWM0D4loKWxJek"
	const shopifyDigest, rfcBody = "B23tXN681gZ0qIWNRrgtzBE9XSDo5yaUu6wfmhu3a7g=", "what do ya want for nothing?"

	for i, v := range []struct {
		provider, secret, body string
		custom                 Custom
		header                 http.Header
		want                   Labels
	}{
		{"stripe", "webhook_secret", stripeBody, Custom{},
			headers("Stripe-Signature", "t=1533204620,v1=2220f87ef101a04665f11cdf770523143f875572008577fa0f20882ddb9cc3c7"),
			Labels{Type: "customer.created", DeliveryID: "evt_123"}},
		{"slack", "8f742231b10e8888abcd99yyyzzz85a5", slackBody, Custom{}, slackHeader, Labels{Type: "slash_command"}},
		{"shopify", "test_secret_key", `{"foo": "bar"}`, Custom{},
			headers("X-Shopify-Hmac-Sha256", shopifyDigest, "X-Shopify-Topic", "orders/create", "X-Shopify-Webhook-Id", "1", "X-Shopify-Event-Id", "2"),
			Labels{Type: "orders/create", DeliveryID: "1"}},
		{"shopify", "test_secret_key", `{"foo": "bar"}`, Custom{},
			headers("Shopify-Hmac-Sha256", shopifyDigest, "Shopify-Topic", "Product", "Shopify-Webhook-Id", "1"), Labels{Type: "Product", DeliveryID: "1"}},
		{"standard-webhooks", rightSecret, standardBody, Custom{}, standardHeader, Labels{DeliveryID: standardID}},
		{"svix", rightSecret, standardBody, Custom{}, standardHeader, Labels{DeliveryID: standardID}},
		{"gitlab", rightSecret, standardBody, Custom{}, standardHeader, Labels{Type: "Push Hook", DeliveryID: standardID}},
		{"svix", otherSecret, `{"event_type":"ping","data":{"success":true}}`, Custom{},
			headers("svix-id", "msg_loFOjxBNrRLzqYUf", "svix-timestamp", "1731705121", "svix-signature", "v1,rAvfW3dJ/X/qxhsaXPOyyCGmRKsaKWcsNccKXlIktD0="),
			Labels{DeliveryID: "msg_loFOjxBNrRLzqYUf"}},
		{"hmac", "8f742231b10e8888abcd99yyyzzz85a5", slackBody,
			Custom{Header: "X-Slack-Signature", Prefix: "v0=", Signed: "v0:{timestamp}:{body}", TimestampHeader: "X-Slack-Request-Timestamp"},
			slackHeader, Labels{}},
		{"hmac", "test_secret_key", `{"foo": "bar"}`, Custom{Header: "X-Sig", Encoding: "base64", TypePath: "foo", IDPath: "id|foo"},
			headers("X-Sig", shopifyDigest), Labels{Type: "bar", DeliveryID: "bar"}},
		{"hmac", "Jefe", rfcBody, Custom{Header: "X-Sig", Algorithm: "sha1", TypeHeader: "ce-type", IDHeader: "ce-id"},
			headers("X-Sig", "effcdf6ae5eb2fa2d27416d5f184df9c259a7c79", "Ce-Type", "t", "Ce-Id", "1"), Labels{Type: "t", DeliveryID: "1"}},
		{"hmac", "Jefe", rfcBody, Custom{Header: "X-Sig", Algorithm: "sha512"},
			headers("X-Sig", "164b7a7bfcf819e2e395fbe73b56e0a387bd64222e831fd610270cd7ea250554"+
				"9758bf75c05a994a6d034f65f8f0e6fdcaeab1a34d4a6b4b636e070a38bce737"), Labels{}},
	} {
		t.Run(fmt.Sprint(i, v.provider), func(t *testing.T) {
			require.NoError(t, Options{Custom: v.custom}.Check(v.provider))
			p := providers[v.provider].With(Options{Tolerance: forever, Custom: v.custom})
			require.NoError(t, p.Verify(v.header, []byte(v.body), v.secret))
			require.ErrorContains(t, p.Verify(v.header, []byte(v.body+" "), v.secret), "does not match")
			labels, err := p.Describe(v.header, []byte(v.body), Paths{})
			require.NoError(t, err)
			require.Equal(t, v.want, labels)

			if p = providers[v.provider].With(Options{Custom: v.custom}); p.tolerance != 0 {
				require.ErrorContains(t, p.Verify(v.header, []byte(v.body), v.secret), "not within 5m")
			}
		})
	}
}

func TestWhatAProviderSignsVerifiesWithEitherLiveSecretAndNoOther(t *testing.T) {
	for name, p := range guarded() {
		header, body := headers("Webhook-Id", "an event's"), []byte("{}")
		require.NoError(t, p.Sign(header, body, rightSecret), name)
		require.NoError(t, p.Verify(header, body, rightSecret, otherSecret), name)
		require.NoError(t, p.Verify(header, body, otherSecret, rightSecret), name)
		require.ErrorContains(t, p.Verify(header, body, otherSecret), "does not match", name)
		require.Error(t, p.Verify(header, body), name)
		require.Error(t, p.Verify(http.Header{}, body, rightSecret), name)

		require.NoError(t, p.Sign(header, body, rightSecret, otherSecret), name)
		require.NoError(t, p.Verify(header, body, rightSecret), name)
		several := name == "stripe" || name == "svix" || name == "gitlab" || name == "standard-webhooks"
		require.Equal(t, several, p.Verify(header, body, otherSecret) == nil, name)
	}
}

func TestStripeTakesAnyV1AndRefusesOnlyOldTimes(t *testing.T) {
	verify := func(offset time.Duration, format string) error {
		timestamp := unix(offset)
		return stripe.Verify(headers("Stripe-Signature", fmt.Sprintf(format, timestamp, stripeSignature("s", timestamp, nil))), nil, "s")
	}
	require.NoError(t, verify(-4*time.Minute, "t=%s,v1=00,v1=%s,v1=zz,v0=00,nonsense"))
	require.NoError(t, verify(time.Hour, "t=%s,v1=%s"))
	require.ErrorContains(t, verify(-6*time.Minute, "t=%s,v1=%s"), "not within 5m")
	require.ErrorContains(t, verify(-6*time.Minute, "t=%s,v1=%s,t="+unix(0)), "does not match")
	require.ErrorContains(t, verify(0, "t=%s,v0=%s"), "no v1 signature")
	require.ErrorContains(t, verify(0, "t=%s000,v1=%s"), "no time in seconds")
}

func TestSlackRefusesTimesOnBothSidesOfTheTolerance(t *testing.T) {
	for offset, ok := range map[time.Duration]bool{-6 * time.Minute: false, -4 * time.Minute: true, 4 * time.Minute: true, 6 * time.Minute: false} {
		at := unix(offset)
		header := headers(slackFormat.TimestampHeader, at, slackFormat.Header, fmt.Sprintf("v0=%x", signing.MAC([]byte("s"), "v0:"+at+":", nil)))
		require.Equal(t, ok, slack.Verify(header, nil, "s") == nil, offset)
		require.NoError(t, slack.With(Options{Tolerance: 7 * time.Minute}).Verify(header, nil, "s"))
	}
}

func TestSvixNeverMixesItsTwoSetsOfHeaders(t *testing.T) {
	header := headers("Webhook-Id", "signed")
	require.NoError(t, standard.Sign(header, nil, rightSecret))
	header.Set("Svix-Id", "not signed")
	require.NoError(t, svix.Verify(header, nil, rightSecret))
	require.Equal(t, "signed", svix.HeaderID(header))

	header.Set("Svix-Timestamp", header.Get("Webhook-Timestamp"))
	header.Set("Svix-Signature", header.Get("Webhook-Signature"))
	require.ErrorContains(t, svix.Verify(header, nil, rightSecret), "svix-signature header does not match")

	header.Del("Svix-Id")
	header.Del("Webhook-Signature")
	require.ErrorContains(t, svix.Verify(header, nil, rightSecret), "is missing")
}

func TestGitLabNeedsEitherTokenAndNeverSendsASigningToken(t *testing.T) {
	signed := headers("Webhook-Id", "1")
	require.NoError(t, standard.Sign(signed, nil, rightSecret))
	both := signed.Clone()
	both.Set("X-Gitlab-Token", "plain")
	plain := headers("X-Gitlab-Token", "plain", "Idempotency-Key", "2")

	require.NoError(t, gitlab.Verify(both, nil, "plain"))
	require.NoError(t, gitlab.Verify(both, nil, rightSecret))
	require.NoError(t, gitlab.Verify(plain, nil, rightSecret, "plain"))
	require.ErrorContains(t, gitlab.Verify(both, []byte("changed"), rightSecret), "webhook-signature header does not match")
	require.ErrorContains(t, gitlab.Verify(plain, nil, rightSecret), "is missing")
	require.ErrorContains(t, gitlab.Verify(signed, nil, "plain"), "X-Gitlab-Token header is missing")
	require.Equal(t, "1 2", gitlab.HeaderID(both)+" "+gitlab.HeaderID(plain))

	kept := gitlab.KeepHeaders(both)
	require.NoError(t, gitlab.Sign(kept, nil, rightSecret))
	require.NotContains(t, fmt.Sprint(kept), rightSecret)
	require.NoError(t, gitlab.Sign(kept, nil, "plain"))
	require.Equal(t, headers("X-Gitlab-Token", "plain", "Webhook-Id", "1"), kept, "a signature that would go stale is dropped")
}

func TestTokenIsABearerUnlessAHeaderIsNamed(t *testing.T) {
	verify := func(custom Custom, name, value string) error {
		return providers["token"].With(Options{Custom: custom}).Verify(headers(name, value), nil, "s3cret")
	}
	require.NoError(t, verify(Custom{}, "Authorization", "bearer s3cret"))
	require.NoError(t, verify(Custom{Prefix: "Token "}, "Authorization", "Token s3cret"))
	require.NoError(t, verify(Custom{Header: "Authorization"}, "Authorization", "s3cret"))
	require.NoError(t, verify(Custom{Header: "x-key"}, "X-Key", "s3cret"))
	require.EqualError(t, verify(Custom{}, "Authorization", "s3cret"), `the Authorization header does not start with "Bearer "`)
	require.ErrorContains(t, verify(Custom{}, "Authorization", "Bearer S3CRET"), "does not match")
}

func TestSignedIDCannotBeChangedOrStandForAnotherPart(t *testing.T) {
	p := providers["hmac"].With(Options{Custom: timedHMAC})
	timestamp := unix(0)
	header := headers("X-Id", "{body}{timestamp}", "X-Time", timestamp,
		"X-Sig", fmt.Sprintf("%x", signing.MAC([]byte("s"), "{body}{timestamp}."+timestamp+".", []byte("{id}"))))
	require.NoError(t, p.Verify(header, []byte("{id}"), "s"))
	header.Set("X-Id", "other")
	require.ErrorContains(t, p.Verify(header, []byte("{id}"), "s"), "does not match")
	header.Del("X-Id")
	require.ErrorContains(t, p.Verify(header, []byte("{id}"), "s"), "X-Id header is missing")

	p = p.With(Options{Custom: Custom{Header: "X-Sig", Signed: "{id}:{body}", IDPath: "n"}})
	require.NoError(t, p.Verify(headers("X-Sig", fmt.Sprintf("%x", signing.MAC([]byte("s"), `7:{"n":7}`, nil))), []byte(`{"n":7}`), "s"))
}

func TestNoProviderKeepsACredential(t *testing.T) {
	header := headers("User-Agent", "a")
	for _, name := range []string{"Authorization", "Cookie", "X-Gitlab-Token", "X-GitHub-Token", "X-Shopify-Access-Token", "X-Key"} {
		header.Set(name, "hunter2")
	}
	for name, p := range providers {
		// Check refuses these options. They must do no harm without it.
		p = p.With(Options{Custom: Custom{Header: "x-key", IDHeader: "X-Gitlab-Token", TypeHeader: "Authorization"}})
		require.Equal(t, headers("User-Agent", "a"), p.KeepHeaders(header), name)
	}
	p := providers["token"].With(Options{Custom: Custom{Header: "User-Agent"}})
	require.Empty(t, p.KeepHeaders(header))
}

func TestOptionsThatMakeNoSenseAreRefused(t *testing.T) {
	type options struct {
		provider string
		Options
	}
	custom := func(provider string, c Custom) options { return options{provider, Options{Custom: c}} }
	for want, o := range map[string]options{
		"github has a fixed format, so it takes no header": custom("github", Custom{Header: "X"}),
		"token takes no algorithm":                         custom("token", Custom{Algorithm: "sha1"}),
		"none takes no header":                             custom("none", Custom{Header: "X"}),
		"needs a custom header":                            custom("hmac", Custom{}),
		`"md5" is not`:                                     custom("hmac", Custom{Header: "X", Algorithm: "md5"}),
		`"base32" is not`:                                  custom("hmac", Custom{Header: "X", Encoding: "base32"}),
		"must have {body} once":                            custom("hmac", Custom{Header: "X", Signed: "{id}", IDHeader: "I"}),
		"no braces":                                        custom("hmac", Custom{Header: "X", Signed: "{method}{body}"}),
		"go together":                                      custom("hmac", Custom{Header: "X", Signed: "{timestamp}{body}"}),
		"an unsigned time":                                 custom("hmac", Custom{Header: "X", TimestampHeader: "T"}),
		"needs an id_header":                               custom("hmac", Custom{Header: "X", Signed: "{id}{body}"}),
		"the limit is 255":                                 custom("hmac", Custom{Header: "X", Signed: strings.Repeat("x", 250) + "{body}"}),
		"an id_path, not both":                             custom("none", Custom{IDHeader: "I", IDPath: "i"}),
		"a type_path, not both":                            custom("none", Custom{TypeHeader: "T", TypePath: "t"}),
		"keys and array indexes":                           custom("none", Custom{IDPath: "a.#"}),
		"not a header's name":                              custom("token", Custom{Header: "X Key"}),
		"not one header's name":                            custom("none", Custom{IDHeader: "X-*"}),
		"cannot be chosen":                                 custom("token", Custom{Header: "Content-Type"}),
		"printable ASCII":                                  custom("token", Custom{Prefix: "a\n"}),
		"x-key holds a credential":                         custom("token", Custom{Header: "X-Key", IDHeader: "x-key"}),
		"authorization holds a credential":                 custom("token", Custom{TypeHeader: "authorization"}),
		"X-Gitlab-Token holds a credential":                custom("none", Custom{IDHeader: "X-Gitlab-Token"}),
		"shopify source has no signed time":                {"shopify", Options{Tolerance: time.Minute}},
		"hmac source has no signed time":                   {"hmac", Options{Tolerance: time.Minute, Custom: Custom{Header: "X"}}},
		"timestamp_prefix, not both":                       custom("hmac", Custom{Header: "X", Signed: "{timestamp}{body}", TimestampHeader: "T", TimestampPrefix: "t="}),
		`"ms" is not seconds`:                              custom("hmac", Custom{Header: "X", Signed: "{timestamp}{body}", TimestampHeader: "T", TimestampFormat: "ms"}),
		"a timestamp_format needs":                         custom("hmac", Custom{Header: "X", TimestampFormat: "iso8601"}),
		"so it needs a timestamp_prefix":                   custom("hmac", Custom{Header: "X", Separator: ";"}),
		`":" is not a comma`:                               custom("hmac", Custom{Header: "X", Signed: "{timestamp}{body}", TimestampPrefix: "t=", Separator: ":"}),
		"cannot contain the separator":                     custom("hmac", Custom{Header: "X", Signed: "{timestamp}{body}", TimestampPrefix: "t=", Prefix: "v1,"}),
		"taken for the time":                               custom("hmac", Custom{Header: "X", Signed: "{timestamp}{body}", TimestampPrefix: "t", Prefix: "tag="}),
		"hmac takes no username":                           custom("hmac", Custom{Header: "X", Username: "u"}),
		"fixed header and prefix":                          custom("token", Custom{Header: "X", Username: "u"}),
		"with no colon":                                    custom("token", Custom{Username: "user:password"}),
		"only the provider meta":                           {"github", Options{VerifyToken: "x"}},
		"from 1s to 24h":                                   {"stripe", Options{Tolerance: -time.Minute}},
	} {
		require.ErrorContains(t, o.Check(o.provider), want)
	}
	require.NoError(t, Options{Tolerance: time.Hour, Custom: timedHMAC}.Check("hmac"))
}
