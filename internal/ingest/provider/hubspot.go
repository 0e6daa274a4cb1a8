package provider

import (
	"crypto/sha256"
	"fmt"
	"strings"
)

// hubspot sends batches, which have no one type or id. Its older signatures are not kept, since they are plain hashes
// that start with the secret, and such a hash can be extended without knowing it.
var hubspot = hubspotFormat.complete(Provider{
	sign:     signHubSpot,
	verify:   func(r request, secret string) error { return hubspotFormat.verifyHMAC(asHubSpotSigns(r), secret) },
	deadline: waits5s(hubspotFormat.Header),
	headers:  []string{"x-hubspot-signature-*", "x-hubspot-request-timestamp", "x-hubspot-correlation-id"},
})

var hubspotFormat = Custom{
	Header: "X-HubSpot-Signature-v3", Encoding: "base64", Signed: "POST{url}{body}{timestamp}",
	TimestampHeader: "X-HubSpot-Request-Timestamp", TimestampFormat: "milliseconds",
}

// hubspotUnescaper undoes the only escapes that HubSpot undoes before it signs a URL.
var hubspotUnescaper = strings.NewReplacer(
	"%3A", ":", "%2F", "/", "%3F", "?", "%40", "@", "%21", "!", "%24", "$",
	"%27", "'", "%28", "(", "%29", ")", "%2A", "*", "%2C", ",", "%3B", ";",
)

func asHubSpotSigns(r request) request {
	r.url = hubspotUnescaper.Replace(r.url)
	return r
}

// signHubSpot also makes the older signature whose version the request names, for receivers that still read it.
func signHubSpot(o *Outgoing, secrets []string) error {
	hubspotFormat.setSignature(asHubSpotSigns(o.request()), secrets[0])
	old := sha256.New()
	switch o.Header.Get("X-HubSpot-Signature-Version") {
	case "v1":
		old.Write([]byte(secrets[0]))
	case "v2":
		old.Write([]byte(secrets[0] + "POST" + o.address()))
	default:
		return nil
	}
	old.Write(o.Body)
	o.Header.Set("X-HubSpot-Signature", fmt.Sprintf("%x", old.Sum(nil)))
	return nil
}
