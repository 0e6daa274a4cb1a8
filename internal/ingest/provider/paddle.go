package provider

// paddle is Paddle Billing.
var paddle = Custom{
	Header: "Paddle-Signature", TimestampPrefix: "ts=", Separator: ";", Prefix: "h1=", Signed: "{timestamp}:{body}",
	IDPath: "event_id", TypePath: "event_type",
}.complete(Provider{
	deadline: waits5s("Paddle-Signature"),
	headers:  []string{"paddle-*"},
})
