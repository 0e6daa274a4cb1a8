package provider

var square = squareFormat.complete(Provider{
	sign:    signSquare,
	headers: []string{"square-*", "x-square-*"},
})

var (
	squareFormat = Custom{
		Header: "X-Square-HmacSha256-Signature", Encoding: "base64", Signed: "{url}{body}", IDPath: "event_id", TypePath: "type",
	}
	squareOldFormat = Custom{Header: "X-Square-Signature", Algorithm: "sha1", Encoding: "base64", Signed: "{url}{body}"}
)

func signSquare(o *Outgoing, secrets []string) error {
	o.renew(secrets[0], squareOldFormat)
	return squareFormat.signHMAC(o, secrets)
}
