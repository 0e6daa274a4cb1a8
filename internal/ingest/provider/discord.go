package provider

import (
	"cmp"
	"crypto/ed25519"
	"encoding/hex"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"github.com/waybillhq/waybill/internal/base/paste"
	"github.com/waybillhq/waybill/internal/secret/signing"
)

// discord is both an app's webhook events and its interactions. They are signed alike, and number their types apart.
var discord = Provider{
	CheckSecret: func(secret string) error { _, err := discordPublicKey(secret); return err },
	sign:        signDiscord,
	verify:      verifyDiscord,
	keys:        &keyPair{fromSeed: ed25519FromSeed, publicOf: discordPublicOf},
	describe:    describeDiscord,
	reply:       replyToDiscord,
	tolerance:   15 * time.Minute, // Discord retries for 10 minutes, and does not say that it signs again.
	deadline:    waits3s(discordSignature),
	headers:     []string{"x-signature-ed25519", "x-signature-timestamp"},
}

const (
	discordSignature = "X-Signature-Ed25519"
	discordTimestamp = "X-Signature-Timestamp"
)

// discordInteractions has each type's name, and the answer which says that the real one will follow.
var discordInteractions = map[string]struct{ name, answer string }{
	"2": {"application_command", `{"type":5}`},
	"3": {"message_component", `{"type":6}`},
	"4": {"application_command_autocomplete", `{"type":8,"data":{"choices":[]}}`}, // This one cannot be put off.
	"5": {"modal_submit", `{"type":5}`},
}

func verifyDiscord(r request, publicKey string) error {
	if r.header.Get(discordSignature) == "" {
		return missing(discordSignature)
	}
	if err := r.checkTime(discordTimestamp); err != nil {
		return err
	}
	key, err := discordPublicKey(publicKey)
	if err != nil {
		return err
	}
	signature, err := hex.DecodeString(r.header.Get(discordSignature))
	if err != nil || !ed25519.Verify(key, discordSigned(r), signature) {
		return keyMismatch(discordSignature)
	}
	return nil
}

func signDiscord(o *Outgoing, privateKeys []string) error {
	key, err := discordPrivateKey(privateKeys[0])
	if err != nil {
		return err
	}
	o.Header.Set(discordTimestamp, seconds.now())
	o.Header.Set(discordSignature, hex.EncodeToString(ed25519.Sign(key, discordSigned(o.request()))))
	return nil
}

func discordSigned(r request) []byte {
	return slices.Concat([]byte(r.header.Get(discordTimestamp)), r.body)
}

func discordPublicKey(text string) (ed25519.PublicKey, error) {
	key, err := hex.DecodeString(paste.Value(text))
	if err != nil || !signing.IsSoundKey(key) {
		return nil, errors.New("a discord source's secret is the app's public key: 64 hex digits, and not its token")
	}
	return key, nil
}

// discordPrivateKey asks for the prefix, so that a public key in hex is not read as base64.
func discordPrivateKey(text string) (ed25519.PrivateKey, error) {
	if !signing.IsPrivateKey(text) {
		return nil, errors.New("signing as Discord takes an Ed25519 private key; " +
			"make one with: echo whsk_$(openssl rand -base64 32)")
	}
	return signing.PrivateKey(text)
}

func discordPublicOf(private string) (string, error) {
	key, err := discordPrivateKey(private)
	if err != nil {
		return "", err
	}
	return hex.EncodeToString(key[ed25519.SeedSize:]), nil
}

func describeDiscord(r request, document []byte) (Labels, error) {
	return Labels{
		Type:       cmp.Or(typeAt(document, "event.type"), discordInteractions[scalarAt(document, "type")].name),
		DeliveryID: cmp.Or(scalarAt(document, "id"), digestID(r.body)),
	}, nil
}

// replyToDiscord tells an interaction's PING from an event, which has the same type, by the event inside.
func replyToDiscord(r request) (Reply, error) {
	kind := scalarAt(r.body, "type")
	if interaction, ok := discordInteractions[kind]; ok {
		return jsonReply(interaction.answer), nil
	}
	if kind == "1" && !gjson.GetBytes(r.body, "event").Exists() {
		pong := jsonReply(`{"type":1}`)
		pong.Handshake = true
		return pong, nil
	}
	// Discord asks for a content type even with no content. Type 0 is the PING of webhook events.
	return Reply{Status: http.StatusNoContent, ContentType: jsonType, Handshake: kind == "0"}, nil
}
