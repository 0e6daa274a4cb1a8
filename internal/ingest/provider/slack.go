package provider

import (
	"net/http"

	"github.com/waybillhq/waybill/internal/base/check"
)

var slack = slackFormat.complete(Provider{
	describe: describeSlack,
	reply:    replyToSlack,
	deadline: waits3s(slackFormat.Header),
	headers:  []string{"x-slack-*"},
})

var slackFormat = Custom{
	Header: "X-Slack-Signature", Prefix: "v0=",
	Signed: "v0:{timestamp}:{body}", TimestampHeader: "X-Slack-Request-Timestamp",
}

// describeSlack gives commands and interactions no id, because Slack does not promise that a trigger_id is unique.
func describeSlack(r request, document []byte) (Labels, error) {
	if _, ok := formField(r.body, "command"); ok && r.isForm() {
		return Labels{Type: "slash_command"}, nil
	}
	labels := Labels{Type: typeAt(document, "type"), DeliveryID: scalarAt(document, "event_id")}
	if labels.Type == "event_callback" {
		labels.Type = typeAt(document, "event.type|type")
	}
	return labels, nil
}

// replyToSlack answers a form with nothing, since Slack would show a body to the user or take it for an instruction.
func replyToSlack(r request) (Reply, error) {
	if r.isForm() {
		value, _ := formField(r.body, "ssl_check")
		probe := value == "1" // Slack's own libraries answer it without asking for a signature.
		return Reply{Status: http.StatusOK, Handshake: probe, Unsigned: probe}, nil
	}
	if scalarAt(r.body, "type") != "url_verification" {
		return Reply{}, nil
	}
	challenge := scalarAt(r.body, "challenge")
	if err := check.Text("handshake's challenge", challenge, maxChallenge); err != nil {
		return Reply{}, err
	}
	body := jsonObject(map[string]string{"challenge": challenge})
	return Reply{Status: http.StatusOK, ContentType: jsonType, Body: body, Handshake: true}, nil
}
