package provider

import "net/http"

var shopify = Provider{
	sign:     func(o *Outgoing, secrets []string) error { return shopifyFormat(o.Header).signHMAC(o, secrets) },
	verify:   func(r request, secret string) error { return shopifyFormat(r.header).verifyHMAC(r, secret) },
	describe: func(r request, _ []byte) (Labels, error) { return typeIn(r.header, shopifyName(r.header, "Topic")) },
	headerID: func(header http.Header) string { return header.Get(shopifyName(header, "Webhook-Id")) },
	headers:  []string{"x-shopify-*", "shopify-*"},
	deadline: waits5s("X-Shopify-Hmac-Sha256", "Shopify-Hmac-Sha256"),
}

// shopifyName returns a header's name as the request spells it. Shopify's webhooks have the X-, and its Events do not.
func shopifyName(header http.Header, suffix string) string {
	name := "Shopify-" + suffix
	if header.Get("X-"+name) == "" && header.Get(name) != "" {
		return name
	}
	return "X-" + name
}

func shopifyFormat(header http.Header) Custom {
	return Custom{Header: shopifyName(header, "Hmac-Sha256"), Encoding: "base64"}
}
