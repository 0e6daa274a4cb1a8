package provider

import (
	"bytes"
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/waybillhq/waybill/internal/base/check"
	"github.com/waybillhq/waybill/internal/sender/endpoint"
)

// twilio signs the URL, and then the fields of a form. For any other body, it puts a hash of that in the URL.
var twilio = Provider{
	SignsURL:   true,
	sign:       signTwilio,
	verify:     verifyTwilio,
	describe:   describeTwilio,
	headerID:   firstOf("I-Twilio-Idempotency-Token"),
	reply:      replyToTwilio,
	replyToGet: refuseSignedGet(twilioHeader, "Twilio"),
	headers:    []string{"x-twilio-signature", "i-twilio-idempotency-token", "x-home-region"},
}

const (
	twilioHeader   = "X-Twilio-Signature"
	twilioBodyHash = "bodySHA256"

	// maxTwilioFields bounds the sorting of a form that nothing has verified.
	maxTwilioFields = 1000
)

func verifyTwilio(r request, secret string) error {
	r = r.plain()
	given := r.header.Get(twilioHeader)
	if given == "" {
		return missing(twilioHeader)
	}
	fields, err := twilioFields(r)
	if err != nil {
		return err
	}
	for _, address := range r.urls() {
		for _, signed := range withAndWithoutPort(address) {
			if hmac.Equal([]byte(given), []byte(twilioSignature(secret, signed, fields))) {
				return nil
			}
		}
	}
	return r.urlMismatch(twilioHeader)
}

// twilioFields returns the names and values that are signed after the URL, in their order. Unless the URL has the
// body's hash, the body is read as a form whatever its type, so that no body goes unsigned.
func twilioFields(r request) (fields [][2]string, _ error) {
	if hash, found := r.parameter(twilioBodyHash); found {
		if hash != fmt.Sprintf("%x", sha256.Sum256(r.body)) {
			return nil, errors.New("the body does not match the bodySHA256 in the URL")
		}
		return nil, nil
	}
	if bytes.Count(r.body, []byte("&")) >= maxTwilioFields {
		return nil, fmt.Errorf("the form has too many fields; the limit is %d", maxTwilioFields)
	}
	for pair := range strings.FieldsFuncSeq(string(r.body), func(c rune) bool { return c == '&' }) {
		encodedName, encodedValue, _ := strings.Cut(pair, "=")
		name, nameErr := url.QueryUnescape(encodedName)
		value, valueErr := url.QueryUnescape(encodedValue)
		if nameErr != nil || valueErr != nil {
			return nil, errors.New("the body is not a well-formed form, and the URL has no bodySHA256")
		}
		fields = append(fields, [2]string{name, value})
	}
	slices.SortFunc(fields, func(a, b [2]string) int { return slices.Compare(a[:], b[:]) })
	return slices.Compact(fields), nil
}

func twilioSignature(secret, address string, fields [][2]string) string {
	mac := hmac.New(algorithms["sha1"], []byte(secret))
	mac.Write([]byte(address))
	for _, f := range fields {
		mac.Write([]byte(f[0]))
		mac.Write([]byte(f[1]))
	}
	return base64.StdEncoding.EncodeToString(mac.Sum(nil))
}

// withAndWithoutPort returns both forms of a URL, as Twilio's libraries try both. Its services differ on which they sign.
func withAndWithoutPort(address string) []string {
	u, err := url.Parse(address)
	if err != nil || u.Host == "" {
		return []string{address}
	}
	other := strings.TrimSuffix(u.Host, ":"+u.Port())
	if u.Port() == "" && u.Scheme == "https" {
		other = net.JoinHostPort(u.Hostname(), "443")
	} else if u.Port() == "" {
		other = net.JoinHostPort(u.Hostname(), "80")
	}
	return []string{address, strings.Replace(address, "//"+u.Host, "//"+other, 1)}
}

func signTwilio(o *Outgoing, secrets []string) error {
	if len(o.Body) > 0 && !o.request().isForm() {
		endpoint.AddQuery(o.URL, url.Values{twilioBodyHash: {fmt.Sprintf("%x", sha256.Sum256(o.Body))}})
	}
	fields, err := twilioFields(o.request())
	if err != nil {
		return err
	}
	o.Header.Set(twilioHeader, twilioSignature(secrets[0], o.address(), fields))
	return nil
}

// describeTwilio makes a type from a message's or a call's status, for the products that send no EventType.
func describeTwilio(r request, _ []byte) (Labels, error) {
	value := func(prefix, name string) string {
		text := findInForm(r.body, name).value
		if text == "" || check.Text("type", prefix+text, check.MaxLabel) != nil {
			return ""
		}
		return prefix + text
	}
	if !r.isForm() {
		return Labels{}, nil
	}
	return Labels{Type: cmp.Or(
		value("", "EventType"), value("message.", "MessageStatus"), value("message.", "SmsStatus"), value("call.", "CallStatus"),
	)}, nil
}

// replyToTwilio gives no instructions. Twilio reads every answer as TwiML, and logs an error for JSON.
func replyToTwilio(request) (Reply, error) {
	const nothing = `<?xml version="1.0" encoding="UTF-8"?><Response/>`
	return Reply{Status: http.StatusOK, ContentType: "text/xml; charset=utf-8", Body: []byte(nothing)}, nil
}
