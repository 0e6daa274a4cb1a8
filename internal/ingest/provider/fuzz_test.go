package provider

import (
	"encoding/json"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Each header that a provider signs with is replaced in turn. Nothing may panic, pass for another body, or give away the secret.
func FuzzHeadersNeverVerifyWhatWasNotSigned(f *testing.F) {
	for _, seed := range []string{
		"", "t=1,v1=00,v0=", "t=,,==,v1", "t=-549755813888,v1=0", "v1,AAAA v1a, ,", "sha256=00", "v0=zz", "Bearer ", "bEARER", "\u212a\xff", "9223372036854775807",
	} {
		f.Add(seed, []byte("{}"))
	}
	all := guarded()
	f.Fuzz(func(t *testing.T, value string, body []byte) {
		for name, p := range all {
			signed := headers("Webhook-Id", "1")
			require.NoError(t, p.Sign(signed, body, rightSecret))
			require.NoError(t, p.Verify(signed, body, rightSecret))
			for field, right := range signed {
				for _, text := range []string{value, right[0] + value, value + right[0]} {
					header := signed.Clone()
					header.Set(field, text)
					err := p.Verify(header, body, otherSecret)
					if !strings.Contains(text, otherSecret) {
						require.Error(t, err, name)
						require.NotContains(t, err.Error(), otherSecret, name)
					}
					if name != "token" {
						require.Error(t, p.Verify(header, append([]byte("x"), body...), rightSecret), name)
					}
				}
			}
		}
	})
}

func FuzzStripeHeaderFindsItsSignatureAmongAnyItems(f *testing.F) {
	for _, seed := range []string{"", "t=1", "v1=00,v0=00", " t = 1 ,,=", "v1=\xff"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, items string) {
		timestamp, signatures := parseStripe(items + ",t=7,v1=ab")
		require.Equal(t, "7", timestamp)
		require.Equal(t, "ab", signatures[len(signatures)-1])
	})
}

func FuzzFormIsReadAsTheStandardLibraryReadsIt(f *testing.F) {
	for _, seed := range []string{
		"payload=%7B%22zen%22%3A%22a+b%22%7D", "a=1&payload=1&payload=2", "payload=%", `{"a":"&payload=1&ssl_check=1&"}`, "ssl_check=1", slackBody,
		`{"type":"url_verification","challenge":"\ud800"}`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		payload, ok := FormPayload(formType, body)
		require.False(t, ok && json.Valid(body), "JSON is never a form")
		if fields, err := url.ParseQuery(string(body)); ok && err == nil {
			require.Contains(t, fields["payload"], string(payload))
		}
		header := headers("Content-Type", formType)
		if reply, _ := slack.Reply(Incoming{Header: header, Body: body}); len(reply.Body) > 0 {
			require.True(t, json.Valid(reply.Body))
			require.False(t, reply.Unsigned)
		}
		_, err := slack.Describe(header, body, Paths{Subject: []string{"a.b"}})
		require.NoError(t, err)
	})
}
