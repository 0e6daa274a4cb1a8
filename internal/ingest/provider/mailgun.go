package provider

import (
	"encoding/hex"
	"errors"
	"mime"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/waybillhq/waybill/internal/secret/signing"
)

// mailgun signs a time and a random token, and nothing else of the body that holds them. The token is therefore the
// delivery id: a signature that has been stored cannot bring in another body.
var mailgun = Provider{
	sign:      signMailgun,
	verify:    verifyMailgun,
	describe:  describeMailgun,
	tolerance: maxTolerance, // Mailgun retries for 8 hours, and does not say that it signs again.
}

// mailgunProof is what an event has in its member signature, and a route's message in its form.
type mailgunProof struct {
	timestamp, token, signature field

	// parentSignature is made with the primary account's key, for an event of a subaccount.
	parentSignature field
}

func readMailgun(r request) (mailgunProof, error) {
	find := func(name string) field { return jsonField(gjson.GetBytes(r.body, "signature."+name)) }
	if mediaType, parameters, _ := mime.ParseMediaType(r.header.Get("Content-Type")); mediaType == "multipart/form-data" {
		find = func(name string) field { return findInMultipart(r.body, parameters["boundary"], name) }
	} else if r.isForm() {
		find = func(name string) field { return findInForm(r.body, name) }
	}
	proof := mailgunProof{find("timestamp"), find("token"), find("signature"), find("parent-signature")}
	if !proof.timestamp.exists() || proof.token.value == "" || !proof.signature.exists() {
		return mailgunProof{}, errors.New("one of the fields timestamp, token and signature is missing from the body")
	}
	return proof, nil
}

func mailgunSignature(secret, timestamp, token string) string {
	return hex.EncodeToString(signing.MAC([]byte(secret), timestamp+token, nil))
}

func verifyMailgun(r request, secret string) error {
	proof, err := readMailgun(r.plain())
	if err != nil {
		return err
	}
	at := signedTime{text: proof.timestamp.value, format: seconds, name: "timestamp", kind: "field"}
	if err := at.check(r.tolerance); err != nil {
		return err
	}
	given := []string{strings.ToLower(proof.signature.value), strings.ToLower(proof.parentSignature.value)}
	if !containsSignature(given, mailgunSignature(secret, proof.timestamp.value, proof.token.value)) {
		return errors.New("the signature in the body does not match; the source's secret must be the webhook signing key")
	}
	return nil
}

// signMailgun keeps the token, so the new signature is of no more use to whoever gets it than the stored one.
func signMailgun(o *Outgoing, secrets []string) error {
	proof, err := readMailgun(o.request())
	if err != nil {
		return err
	}
	now := seconds.now()
	signature := mailgunSignature(secrets[0], now, proof.token.value)
	o.Body = replaceFields(o.Body,
		proof.timestamp.becomes(now), proof.signature.becomes(signature), proof.parentSignature.becomes(signature))
	return nil
}

func describeMailgun(r request, document []byte) (Labels, error) {
	proof, err := readMailgun(r)
	return Labels{Type: typeAt(document, "event-data.event"), DeliveryID: proof.token.value}, err
}
