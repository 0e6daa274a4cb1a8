package provider

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"regexp"

	"github.com/waybillhq/waybill/internal/base/paste"
)

// sendgrid is the Event Webhook, which sends batches and signs them with ECDSA.
var sendgrid = Provider{
	CheckSecret: func(secret string) error { _, err := ecdsaPublicKey(secret); return err },
	sign:        signSendGrid,
	verify:      verifySendGrid,
	keys:        &keyPair{fromSeed: ecdsaFromSeed, publicOf: ecdsaPublicOf},
	describe:    byDigest(""),
	tolerance:   maxTolerance, // SendGrid retries for a day, and is reported to keep the first attempt's time.
	headers:     []string{"x-twilio-email-event-webhook-*"},
}

const (
	sendgridSignature = "X-Twilio-Email-Event-Webhook-Signature"
	sendgridTimestamp = "X-Twilio-Email-Event-Webhook-Timestamp"
)

func verifySendGrid(r request, publicKey string) error {
	if r.header.Get(sendgridSignature) == "" {
		return fmt.Errorf("%w; turn on the webhook's signature in SendGrid", missing(sendgridSignature))
	}
	if err := r.checkTime(sendgridTimestamp); err != nil {
		return err
	}
	key, err := ecdsaPublicKey(publicKey)
	if err != nil {
		return err
	}
	signature, err := base64.StdEncoding.DecodeString(r.header.Get(sendgridSignature))
	if err != nil || !ecdsa.VerifyASN1(key, sendgridDigest(r), signature) {
		return keyMismatch(sendgridSignature)
	}
	return nil
}

func signSendGrid(o *Outgoing, privateKeys []string) error {
	key, err := ecdsaPrivateKey(privateKeys[0])
	if err != nil {
		return err
	}
	o.Header.Set(sendgridTimestamp, seconds.now())
	signature, err := ecdsa.SignASN1(rand.Reader, key, sendgridDigest(o.request()))
	o.Header.Set(sendgridSignature, base64.StdEncoding.EncodeToString(signature))
	return err
}

func sendgridDigest(r request) []byte {
	hash := sha256.New()
	hash.Write([]byte(r.header.Get(sendgridTimestamp)))
	hash.Write(r.body)
	return hash.Sum(nil)
}

var pemOrSpace = regexp.MustCompile(`-----[A-Z ]+-----|\s`)

// decodeDER takes base64 by itself, as SendGrid shows it, or as PEM. It returns nil for anything else.
func decodeDER(text string) []byte {
	der, err := base64.StdEncoding.DecodeString(pemOrSpace.ReplaceAllString(paste.Value(text), ""))
	if err != nil {
		return nil
	}
	return der
}

func ecdsaPublicKey(text string) (*ecdsa.PublicKey, error) {
	parsed, _ := x509.ParsePKIXPublicKey(decodeDER(text))
	if key, ok := parsed.(*ecdsa.PublicKey); ok && key != nil {
		return key, nil
	}
	return nil, errors.New("a sendgrid source's secret is the webhook's verification key: base64 that starts with MFkw, " +
		"and not an API key")
}

func ecdsaPrivateKey(text string) (*ecdsa.PrivateKey, error) {
	parsed, _ := x509.ParsePKCS8PrivateKey(decodeDER(text))
	if key, ok := parsed.(*ecdsa.PrivateKey); ok && key != nil {
		return key, nil
	}
	return nil, errors.New("signing as SendGrid takes an ECDSA private key in PKCS #8; " +
		"make one with: openssl genpkey -algorithm EC -pkeyopt ec_paramgen_curve:P-256")
}

func ecdsaFromSeed(seed []byte) (string, error) {
	scalar := append([]byte{seed[0] >> 1}, seed[1:]...) // With its top bit clear, it is below the curve's order.
	key, err := ecdsa.ParseRawPrivateKey(elliptic.P256(), scalar)
	if err != nil {
		return "", err
	}
	der, err := x509.MarshalPKCS8PrivateKey(key)
	return base64.StdEncoding.EncodeToString(der), err
}

func ecdsaPublicOf(private string) (string, error) {
	key, err := ecdsaPrivateKey(private)
	if err != nil {
		return "", err
	}
	der, err := x509.MarshalPKIXPublicKey(key.Public())
	return base64.StdEncoding.EncodeToString(der), err
}
