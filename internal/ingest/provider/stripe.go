package provider

import (
	"encoding/hex"
	"fmt"
	"strings"

	"github.com/waybillhq/waybill/internal/secret/signing"
)

var stripe = Provider{
	sign:      signStripe,
	verify:    verifyStripe,
	describe:  Custom{TypePath: "type", IDPath: "id"}.describe,
	tolerance: defaultTolerance,
	headers:   []string{"stripe-signature"},
}

const stripeHeader = "Stripe-Signature"

func verifyStripe(r request, secret string) error {
	value := r.header.Get(stripeHeader)
	if value == "" {
		return missing(stripeHeader)
	}
	timestamp, signatures := parseStripe(value)
	if len(signatures) == 0 {
		return fmt.Errorf("the %s header has no v1 signature", stripeHeader)
	}
	// Stripe's own libraries accept any time that is ahead of theirs.
	at := signedTime{text: timestamp, format: seconds, name: stripeHeader, kind: "header", anyFuture: true}
	if err := at.check(r.tolerance); err != nil {
		return err
	}
	if !containsSignature(signatures, stripeSignature(secret, timestamp, r.body)) {
		return mismatch(stripeHeader)
	}
	return nil
}

// parseStripe skips every scheme but v1, so that a forger cannot choose a weaker one.
func parseStripe(value string) (timestamp string, signatures []string) {
	for item := range strings.SplitSeq(value, ",") {
		switch key, text, _ := strings.Cut(strings.TrimSpace(item), "="); key {
		case "t":
			timestamp = text
		case "v1":
			signatures = append(signatures, strings.ToLower(text))
		}
	}
	return timestamp, signatures
}

// stripeSignature uses the secret's whole text as the key, although it starts with whsec_ as in Standard Webhooks.
func stripeSignature(secret, timestamp string, body []byte) string {
	return hex.EncodeToString(signing.MAC([]byte(secret), timestamp+".", body))
}

func signStripe(o *Outgoing, secrets []string) error {
	timestamp := seconds.now()
	items := []string{"t=" + timestamp}
	for _, secret := range secrets {
		items = append(items, "v1="+stripeSignature(secret, timestamp, o.Body))
	}
	o.Header.Set(stripeHeader, strings.Join(items, ","))
	return nil
}
