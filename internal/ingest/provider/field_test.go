package provider

import (
	"bytes"
	"encoding/json"
	"mime/multipart"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func FuzzMultipartFieldIsFoundWhereTheStandardLibraryWroteIt(f *testing.F) {
	for _, seed := range []string{"", "a", "\r\n\r\n", "Content-Disposition: form-data; name=\"token\"\r\n\r\nx", "\r\n--"} {
		f.Add(seed, seed)
	}
	f.Fuzz(func(t *testing.T, other, token string) {
		write := func(token string) []byte {
			var form bytes.Buffer
			w := multipart.NewWriter(&form)
			require.NoError(t, w.SetBoundary("BOUNDARY"))
			require.NoError(t, w.WriteField("other", other))
			require.NoError(t, w.WriteField("token", token))
			require.NoError(t, w.Close())
			return form.Bytes()
		}
		if strings.Contains(other+token, "BOUNDARY") {
			t.Skip()
		}
		found := findInMultipart(write(token), "BOUNDARY", "token")
		require.Equal(t, token, found.value)
		require.Equal(t, write("new"), replaceFields(write(token), found.becomes("new")))
	})
}

// Whatever the body, nothing panics or verifies without the secret, and what can be signed then verifies.
func FuzzProofInABodyIsRenewedOrRefused(f *testing.F) {
	for _, seed := range []string{
		anyBody, "", `{"value":[{"clientState":"a\"`, `{"value":[{"clientState":"`, `{"value":[1,{"clientState":"x"}]}`, `{"webhookTimestamp":"`,
		"timestamp=1&token=a&signature=&parent-signature=", "a=1&a=1&&b", "payload=%7B%7D",
		"--B\r\nContent-Disposition: form-data; name=token\r\n\r\na\r\n--B\r\nContent-Disposition: form-data; name=timestamp\r\n\r\n" +
			"\r\n--B\r\nContent-Disposition: form-data; name=signature\r\n\r\n\r\n--B--",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, body string) {
		for _, contentType := range []string{jsonType, formType, "multipart/form-data; boundary=B"} {
			for _, name := range []string{"mailgun", "microsoft-graph", "linear", "twilio", "gitea", "discord", "zoom"} {
				p, o := providers[name], outgoing(t, twilioURL, body, "Content-Type", contentType)
				if !strings.Contains(body, rightSecret) {
					require.Error(t, p.VerifyIncoming(o.received(), rightSecret), name)
				}
				if reply, err := p.Reply(o.received(), rightSecret); err == nil && name == "zoom" {
					require.Empty(t, reply.Body)
				}
				isWellFormed := json.Valid(o.Body)
				if p.SignOutgoing(o, rightSecret) != nil || !isWellFormed {
					continue
				}
				require.True(t, json.Valid(o.Body) || strings.HasPrefix(contentType, "multipart"), "%s: %s", name, o.Body)
				if name != "microsoft-graph" { // Its other notifications may have no clientState.
					require.NoError(t, p.VerifyIncoming(o.received(), rightSecret), name)
				}
			}
		}
	})
}

func FuzzGraphsSecretIsReplacedEverywhere(f *testing.F) {
	for _, seed := range []string{"", `"a":{"clientState":1},`, ` "b" : [[], "\"" ] , `} {
		f.Add(seed, seed)
	}
	f.Fuzz(func(t *testing.T, outer, inner string) {
		body := []byte(`{` + outer + `"value":[{` + inner + `"clientState":"hunter2"},{"clientState":"hunter\u0032"}]}`)
		if !json.Valid(body) || strings.Contains(outer+inner, "hunter") || graph.Verify(nil, body, "hunter2") != nil {
			t.Skip()
		}
		signed := withClientState(body, "local")
		require.True(t, json.Valid(signed))
		require.NotContains(t, string(signed), "hunter")
	})
}

func FuzzTwilioSignsEveryValueOfAForm(f *testing.F) {
	for _, seed := range []string{twilioForm, "", "a&a=&=", "b=2&a=%20+&b=1"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, form string) {
		want, wantErr := url.ParseQuery(form)
		fields, err := twilioFields(request{body: []byte(form)})
		if wantErr != nil || len(form) >= maxTwilioFields {
			t.Skip()
		}
		require.NoError(t, err)
		for name, values := range want {
			for _, value := range values {
				require.Contains(t, fields, [2]string{name, value})
			}
		}
	})
}

func FuzzTimeThatIsReadCanBeWrittenAndReadAgain(f *testing.F) {
	for _, seed := range []string{"", "1700000000", "1700000000000", "-1", "2026-01-31T12:00:00.5+05:30", "20260131T120000Z"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for name, format := range timeFormats {
			if at, ok := format.parse(text); ok && at.Year() > 1 && at.Year() < 9999 {
				again, ok := format.parse(format.format(at))
				require.True(t, ok, name)
				require.WithinDuration(t, at, again, time.Second, name)
			}
		}
	})
}
