package provider

import (
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func customHMAC(t *testing.T, custom Custom) Provider {
	require.NoError(t, Options{Custom: custom}.Check("hmac"))
	return providers["hmac"].With(Options{Custom: custom})
}

func TestSignedTimeIsReadAndWrittenInItsFormat(t *testing.T) {
	now := time.Now()
	inZone := now.In(time.FixedZone("", -5*3600))
	for format, times := range map[string]map[string]string{
		"milliseconds": {
			strconv.FormatInt(now.UnixMilli(), 10): "", unix(-6*time.Minute) + "000": "not within 5m", unix(6*time.Minute) + "000": "not within 5m",
			unix(0): "no time in milliseconds", "9223372036854775807": "no time in milliseconds",
		},
		"iso8601": {
			now.UTC().Format(time.RFC3339): "", inZone.Format(time.RFC3339Nano): "", inZone.Format("2006-01-02T15:04:05-0700"): "",
			now.UTC().Format("20060102T150405Z"): "", now.UTC().Format("2006-01-02T15:04:05.000"): "",
			inZone.Format("2006-01-02T15:04:05Z"): "not within 5m", "0000-01-01T00:00:00Z": "not within 5m", unix(0): "no time in ISO 8601",
		},
	} {
		p := customHMAC(t, Custom{Header: "X-Sig", Signed: "{timestamp}.{body}", TimestampHeader: "X-Time", TimestampFormat: format})
		for at, want := range times {
			err := p.Verify(headers("X-Time", at, "X-Sig", hexMAC("s", at+".{}")), []byte("{}"), "s")
			if want == "" {
				require.NoError(t, err, at)
			} else {
				require.ErrorContains(t, err, want, at)
			}
		}
		header := http.Header{}
		require.NoError(t, p.Sign(header, nil, "s"))
		require.NoError(t, p.Verify(header, nil, "s"))
	}
}

func TestTimeInsideTheSignatureHeaderIsFoundAmongItsItems(t *testing.T) {
	p := customHMAC(t, Custom{Header: "X-Sig", Signed: "{timestamp}.{body}", TimestampPrefix: "t=", Prefix: "v1="})
	now, old := unix(0), unix(-time.Hour)
	fill := strings.NewReplacer("NOW", now, "OLD", old, "RIGHT", hexMAC("s", now+"."), "STALE", hexMAC("s", old+"."))
	verify := func(value string) error { return p.Verify(headers("X-Sig", fill.Replace(value)), nil, "s") }
	require.NoError(t, verify("t=NOW,v1=RIGHT"))
	require.NoError(t, verify("v1=STALE, v1=zz, v0=00, v1=RIGHT , t=NOW"))
	require.ErrorContains(t, verify("t=OLD,v1=STALE,t=NOW"), "not within 5m")
	require.ErrorContains(t, verify("t=NOW,v1=STALE,t=OLD"), "does not match")
	require.ErrorContains(t, verify("v1=RIGHT"), "has no time")
	require.EqualError(t, verify("t=NOW,v0=RIGHT"), "the X-Sig header has no item that is v1= and 64 hex digits")

	header := http.Header{}
	require.NoError(t, paddle.Sign(header, nil, "new", "old"))
	require.Regexp(t, `^ts=\d{10};h1=[0-9a-f]{64}$`, header.Get("Paddle-Signature"), "Paddle's library takes no other form")
}

func TestUsernameMakesATokenBasicAuthentication(t *testing.T) {
	p := providers["token"].With(Options{Custom: Custom{Username: "Aladdin"}})
	const right = "Basic QWxhZGRpbjpvcGVuIHNlc2FtZQ==" // From RFC 7617.
	require.NoError(t, p.Verify(headers("Authorization", right), nil, "open sesame"))
	require.ErrorContains(t, p.Verify(headers("Authorization", right), nil, "open"), "the same username")
	require.ErrorContains(t, p.Verify(headers("Authorization", "Basic open sesame"), nil, "open sesame"), "does not match")
	require.Equal(t, "Basic", p.Challenge())
	header := http.Header{}
	require.NoError(t, p.Sign(header, nil, "open sesame"))
	require.Equal(t, headers("Authorization", right), header)
	require.Empty(t, p.KeepHeaders(header))
}

func TestCustomFormatCanSignTheURL(t *testing.T) {
	p := customHMAC(t, Custom{Header: "X-Sig", Signed: "{body}{url}"})
	signature := hexMAC("s", "{}https://a.test/in/a?token=hunter2")
	require.NoError(t, p.VerifyIncoming(incoming("http://a.test/in/a?token=hunter2", "{}", "X-Sig", signature), "s"))
	err := p.VerifyIncoming(incoming("https://b.test/in/a?token=hunter2", "{}", "X-Sig", signature), "s")
	require.ErrorContains(t, err, `the URL "https://b.test/in/a", which it signs`)
}
