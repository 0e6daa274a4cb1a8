package provider

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/waybillhq/waybill/internal/sender/endpoint"
)

// Incoming is a request as it came. storage.WebhookRequest documents the fields, and is converted to this type.
type Incoming struct {
	Header           http.Header
	URL, Query       string
	Body, Compressed []byte
}

// request is a webhook in one of its forms, with the settings of the source that it came to.
type request struct {
	// url is the address to which it was sent. It ends with the query, if there is one.
	url    string
	header http.Header
	body   []byte

	// inflated is set if body is compressed.
	inflated []byte

	tolerance   time.Duration
	verifyToken string

	// secrets are all that are live.
	secrets []string
}

func (p Provider) request(in Incoming) request {
	r := request{url: in.URL, header: in.Header, body: in.Body, tolerance: p.tolerance, verifyToken: p.verifyToken}
	if in.Query != "" {
		r.url += "?" + in.Query
	}
	return r
}

// parameter returns the first value of a name in the URL's query.
func (r request) parameter(name string) (value string, found bool) {
	_, query, _ := strings.Cut(r.url, "?")
	for key, value := range endpoint.Parameters(query) {
		if key == name {
			return value, true
		}
	}
	return "", false
}

// urls returns what the sender may have signed. A request that came by plain HTTP may have reached a proxy by HTTPS.
func (r request) urls() []string {
	if rest, plain := strings.CutPrefix(r.url, "http://"); plain {
		return []string{r.url, "https://" + rest}
	}
	return []string{r.url}
}

// urlMismatch leaves out the query, which may hold a token.
func (r request) urlMismatch(name string) error {
	address, _, _ := strings.Cut(r.url, "?")
	return fmt.Errorf("%w, and the sender must have the URL %.300q, which it signs; "+
		"if it has another, set public_url or the source's signed_url", mismatch(name), address)
}

// FormPayload returns the decoded payload field of a body that is a form and has one.
func FormPayload(contentType string, body []byte) ([]byte, bool) {
	if !isForm(contentType, body) {
		return nil, false
	}
	value, ok := formField(body, "payload")
	return []byte(value), ok
}

// isForm looks at the body as well as the content type, since curl -d labels JSON as a form too.
func isForm(contentType string, body []byte) bool {
	mediaType, _, _ := strings.Cut(contentType, ";")
	return strings.EqualFold(strings.TrimSpace(mediaType), "application/x-www-form-urlencoded") && !json.Valid(body)
}

func formField(form []byte, name string) (string, bool) {
	found := findInForm(form, name)
	return found.value, found.exists()
}

// plain returns the request with its body inflated, for a format that signs values in the body and not its bytes.
func (r request) plain() request {
	if r.inflated != nil {
		r.body, r.inflated = r.inflated, nil
	}
	return r
}

func (r request) isForm() bool {
	return isForm(r.header.Get("Content-Type"), r.body)
}

// document returns the JSON in which paths are looked up: a form's payload field, or else the body.
func (r request) document() []byte {
	r = r.plain()
	if payload, ok := FormPayload(r.header.Get("Content-Type"), r.body); ok {
		return payload
	}
	return r.body
}
