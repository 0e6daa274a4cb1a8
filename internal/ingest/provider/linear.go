package provider

import "github.com/tidwall/gjson"

var linear = linearFormat.complete(Provider{
	sign:      signLinear,
	verify:    verifyLinear,
	tolerance: defaultTolerance,
	deadline:  waits5s(linearFormat.Header),
	headers:   []string{"linear-*"},
})

var linearFormat = Custom{Header: "Linear-Signature", IDHeader: "Linear-Delivery", TypeHeader: "Linear-Event", TypePath: "type"}

// linearTime is the member of the body that has the time of sending.
const linearTime = "webhookTimestamp"

// verifyLinear takes a body that has no time, as Linear's library does. Only Linear can have left it out.
func verifyLinear(r request, secret string) error {
	if err := linearFormat.verifyHMAC(r, secret); err != nil {
		return err
	}
	sent := jsonField(gjson.GetBytes(r.plain().body, linearTime))
	if !sent.exists() {
		return nil
	}
	return signedTime{text: sent.value, format: milliseconds, name: linearTime, kind: "field"}.check(r.tolerance)
}

// signLinear renews the time in the body, since Linear's library refuses one that is a minute old.
func signLinear(o *Outgoing, secrets []string) error {
	now := milliseconds.now()
	o.Body = replaceFields(o.Body, jsonField(gjson.GetBytes(o.Body, linearTime)).becomes(now))
	if o.Header.Get("Linear-Timestamp") != "" {
		o.Header.Set("Linear-Timestamp", now)
	}
	return linearFormat.signHMAC(o, secrets)
}
