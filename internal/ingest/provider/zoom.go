package provider

import (
	"encoding/hex"
	"net/http"

	"github.com/waybillhq/waybill/internal/secret/signing"
)

var zoom = Custom{
	Header: "X-Zm-Signature", Prefix: "v0=", Signed: "v0:{timestamp}:{body}", TimestampHeader: "X-Zm-Request-Timestamp",
}.complete(Provider{
	describe: byDigest("event"),
	reply:    replyToZoom,
	deadline: waits3s("X-Zm-Signature"),
	headers:  []string{"x-zm-*"},
})

// replyToZoom answers the check of the URL, which Zoom makes when it is saved and then every 72 hours.
func replyToZoom(r request) (Reply, error) {
	if scalarAt(r.body, "event") != "endpoint.url_validation" {
		return Reply{}, nil
	}
	token := scalarAt(r.body, "payload.plainToken")
	bodyFrom := func(secret string) []byte {
		proof := hex.EncodeToString(signing.MAC([]byte(secret), token, nil))
		return jsonObject(map[string]string{"plainToken": token, "encryptedToken": proof})
	}
	reply := Reply{Status: http.StatusOK, ContentType: jsonType, Handshake: true, bodyFrom: bodyFrom}
	return reply, checkChallenge("plainToken", token)
}
