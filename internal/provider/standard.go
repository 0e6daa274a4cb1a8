package provider

import (
	"crypto/hmac"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/waybillhq/waybill/internal/signing"
)

var standard = Provider{
	CheckSecret: func(secret string) error {
		_, err := signing.StandardKey(secret)
		return err
	},
	Verify:         verifyStandard,
	Describe:       describeStandard,
	Sign:           signStandard,
	headerPrefixes: []string{"webhook-"},
}

// tolerance is how far a signed time may be from this machine's.
const tolerance = 5 * time.Minute

func verifyStandard(header http.Header, body []byte, secret string) error {
	id, timestamp, signatures := header.Get(signing.IDHeader), header.Get(signing.TimestampHeader), header.Get(signing.SignatureHeader)
	if id == "" || timestamp == "" || signatures == "" {
		return errors.New("one of the headers webhook-id, webhook-timestamp and webhook-signature is missing")
	}
	seconds, err := strconv.ParseInt(timestamp, 10, 40)
	if err != nil || time.Since(time.Unix(seconds, 0)).Abs() > tolerance {
		return fmt.Errorf("the webhook-timestamp header is not within %s of now, in seconds since 1970", tolerance)
	}
	key, err := signing.StandardKey(secret)
	if err != nil {
		return err
	}
	right := []byte(signing.Standard(key, id, timestamp, body))
	if !slices.ContainsFunc(strings.Fields(signatures), func(given string) bool { return hmac.Equal([]byte(given), right) }) {
		return errors.New("the webhook-signature header does not match; the source and the sender must have the same secret")
	}
	return nil
}

// describeStandard leaves the type empty if the body names none, since the specification only advises it.
func describeStandard(header http.Header, body []byte) (Labels, error) {
	return Labels{Type: typeAt(body, "type"), DeliveryID: header.Get(signing.IDHeader)}, nil
}

func signStandard(header http.Header, body []byte, secret string) error {
	return signing.SetStandard(header, header.Get(signing.IDHeader), time.Now(), body, secret)
}
