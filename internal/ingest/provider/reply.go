package provider

import (
	"encoding/json"
	"net/http"
	"strings"
	"unicode"

	"github.com/waybillhq/waybill/internal/base/check"
	"github.com/waybillhq/waybill/internal/base/units"
)

// Reply is an answer that a provider needs in place of Waybill's receipt. It is zero if a receipt will do.
type Reply struct {
	Status      int
	ContentType string
	Body        []byte

	// Handshake is true if the request is not an event. Unsigned is true if it needs no signature to be answered.
	Handshake, Unsigned bool

	// bodyFrom is set instead of Body if that is made with the secret.
	bodyFrom func(secret string) []byte
}

const (
	jsonType = "application/json"

	// maxChallenge is the most that a handshake can have sent back.
	maxChallenge = 2 * units.KiB
)

// Reply returns the answer that a POST needs. If that is made with a secret, it has a body only if one of the secrets
// signed the request. Otherwise anybody could have a text of their choice signed.
func (p Provider) Reply(in Incoming, secrets ...string) (Reply, error) {
	if p.reply == nil {
		return Reply{}, nil
	}
	reply, err := p.reply(p.request(in))
	if err == nil && reply.bodyFrom != nil {
		if secret, unverified := p.findSecret(in, secrets); unverified == nil {
			reply.Body = reply.bodyFrom(secret)
		}
	}
	return reply, err
}

// ReplyToGet returns the answer that a GET needs. An error that is no [check.ErrInvalid] is for a wrong token.
func (p Provider) ReplyToGet(in Incoming) (Reply, error) {
	if p.replyToGet == nil {
		return Reply{}, nil
	}
	return p.replyToGet(p.request(in))
}

func jsonReply(body string) Reply {
	return Reply{Status: http.StatusOK, ContentType: jsonType, Body: []byte(body)}
}

func jsonObject(members map[string]string) []byte {
	text, _ := json.Marshal(members) // Strings always encode.
	return text
}

// echo answers a handshake that has no signature by sending its challenge back, as plain text.
func echo(name, challenge string) (Reply, error) {
	if err := checkChallenge(name, challenge); err != nil {
		return Reply{Handshake: true, Unsigned: true}, err
	}
	return Reply{
		Status: http.StatusOK, ContentType: "text/plain; charset=utf-8", Body: []byte(challenge),
		Handshake: true, Unsigned: true,
	}, nil
}

func checkChallenge(name, challenge string) error {
	if challenge == "" {
		return invalid("the handshake's %s is empty or missing", name)
	}
	if strings.ContainsFunc(challenge, unicode.IsControl) {
		return invalid("the handshake's %s has a control character", name)
	}
	return check.Text("handshake's "+name, challenge, maxChallenge)
}

// refuseSignedGet keeps a webhook that is sent by GET from being taken for a probe, and so lost with a 200.
func refuseSignedGet(header, sender string) func(request) (Reply, error) {
	return func(r request) (Reply, error) {
		if r.header.Get(header) != "" {
			return Reply{}, invalid("a webhook is stored only if it comes by POST; choose that method in %s", sender)
		}
		return Reply{}, nil
	}
}
