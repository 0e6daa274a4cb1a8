package provider

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha1" //nolint:gosec // Some senders offer nothing else, and its collisions do not break an HMAC.
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"hash"
	"net/http"
	"slices"
	"strings"

	"github.com/waybillhq/waybill/internal/base/check"
)

// This file signs and verifies every format that has one HMAC in one header, keyed with the secret's text. Most
// senders that Waybill knows by name have such a format, so each of them is written as a Custom too.

// The placeholders in Custom.Signed.
const (
	bodyMark      = "{body}"
	idMark        = "{id}"
	timestampMark = "{timestamp}"
	urlMark       = "{url}"
)

var algorithms = map[string]func() hash.Hash{
	"": sha256.New, "sha256": sha256.New, "sha1": sha1.New, "sha512": sha512.New,
}

func (c Custom) checkHMAC() error {
	signed := cmp.Or(c.Signed, bodyMark)
	literal := strings.NewReplacer(bodyMark, "", idMark, "", timestampMark, "", urlMark, "").Replace(signed)
	switch {
	case c.Header == "":
		return invalidCustom("header", "the provider hmac needs a custom header: the one that holds the signature")
	case algorithms[c.Algorithm] == nil:
		return invalidCustom("algorithm", "the algorithm %.40q is not sha256, sha1 or sha512", c.Algorithm)
	case c.Encoding != "" && c.Encoding != "hex" && c.Encoding != "base64":
		return invalidCustom("encoding", "the encoding %.40q is not hex or base64", c.Encoding)
	case strings.Count(signed, bodyMark) != 1:
		return invalidCustom("signed", "what is signed must have {body} once, or anybody could change the body")
	case strings.ContainsAny(literal, "{}"):
		return invalidCustom("signed", "what is signed can have no braces but those of {body}, {timestamp}, {id} and {url}")
	case strings.Contains(signed, timestampMark) != c.isTimed():
		return invalidCustom("signed",
			"a timestamp_header or timestamp_prefix and {timestamp} in what is signed go together, "+
				"since an unsigned time proves nothing")
	case strings.Contains(signed, idMark) && c.IDHeader == "" && c.IDPath == "":
		return invalidCustom("signed", "{id} in what is signed needs an id_header or an id_path")
	}
	return cmp.Or(c.checkTimeSettings(), inCustom("signed", check.Text("template of what is signed", signed, check.MaxLabel)))
}

// separators can stand between the items of a header. None of them occurs in a signature or a time.
var separators = []string{",", ";", " ", "&", "|"}

func (c Custom) checkTimeSettings() error {
	inList := c.TimestampPrefix != ""
	switch {
	case c.TimestampHeader != "" && inList:
		return invalidCustom("timestamp_prefix", "give a timestamp_header or a timestamp_prefix, not both")
	case timeFormats[c.TimestampFormat].parse == nil:
		return invalidCustom("timestamp_format",
			"the timestamp_format %.40q is not seconds, milliseconds or iso8601", c.TimestampFormat)
	case c.TimestampFormat != "" && !c.isTimed():
		return invalidCustom("timestamp_format", "a timestamp_format needs a timestamp_header or a timestamp_prefix")
	case c.Separator != "" && !inList:
		return invalidCustom("separator",
			"a separator stands between the time and the signature, so it needs a timestamp_prefix")
	case !slices.Contains(separators, c.separator()):
		return invalidCustom("separator", "the separator %.40q is not a comma, a semicolon, a space, & or |", c.Separator)
	case inList && strings.Contains(c.Prefix+c.TimestampPrefix, c.separator()):
		return invalidCustom("separator", "a prefix cannot contain the separator %q", c.separator())
	case inList && strings.HasPrefix(c.Prefix, c.TimestampPrefix):
		return invalidCustom("prefix",
			"the prefix cannot start with the timestamp_prefix, or the signature would be taken for the time")
	}
	return nil
}

func (c Custom) isTimed() bool {
	return c.TimestampHeader != "" || c.TimestampPrefix != ""
}

func (c Custom) separator() string {
	return cmp.Or(c.Separator, ",")
}

func (c Custom) verifyHMAC(r request, secret string) error {
	if r.header.Get(c.Header) == "" {
		return fmt.Errorf("%w; give the webhook a secret where it is sent from", missing(c.Header))
	}
	timestamp, items := c.readHeaders(r.header)
	if c.isTimed() {
		name := cmp.Or(c.TimestampHeader, c.Header)
		at := signedTime{text: timestamp, format: timeFormats[c.TimestampFormat], name: name, kind: "header"}
		if err := at.check(r.tolerance); err != nil {
			return err
		}
	}
	if c.lacksSignedID(r.header) {
		return missing(c.IDHeader)
	}
	signatures, err := c.decodeSignatures(items)
	if err != nil {
		return err
	}
	matches := func(url string) bool {
		signed := r
		signed.url = url
		right := c.sum(signed, timestamp, secret)
		return slices.ContainsFunc(signatures, func(given []byte) bool { return hmac.Equal(given, right) })
	}
	switch signsURL := strings.Contains(c.Signed, urlMark); {
	case signsURL && !slices.ContainsFunc(r.urls(), matches):
		return r.urlMismatch(c.Header)
	case !signsURL && !matches(""):
		return mismatch(c.Header)
	}
	return nil
}

// maxSignatures is the most of one kind that are read from a header. A rotation needs two.
const maxSignatures = 10

// readHeaders returns the signed time, and the texts that may be signatures.
func (c Custom) readHeaders(header http.Header) (timestamp string, items []string) {
	value := header.Get(c.Header)
	if c.TimestampPrefix == "" {
		return header.Get(c.TimestampHeader), []string{value}
	}
	for item := range strings.SplitSeq(value, c.separator()) {
		item = strings.TrimSpace(item)
		if text, isTime := strings.CutPrefix(item, c.TimestampPrefix); isTime && timestamp == "" {
			timestamp = text
		} else if strings.HasPrefix(item, c.Prefix) && len(items) < maxSignatures {
			items = append(items, item)
		}
	}
	return timestamp, items
}

// decodeSignatures passes over the items that are no signatures, unless that is all of them.
func (c Custom) decodeSignatures(items []string) (signatures [][]byte, _ error) {
	size, decode := algorithms[c.Algorithm]().Size(), hex.DecodeString
	if c.Encoding == "base64" {
		decode = base64.StdEncoding.DecodeString
	}
	for _, item := range items {
		text, hasPrefix := strings.CutPrefix(item, c.Prefix)
		if given, err := decode(text); hasPrefix && err == nil && len(given) == size {
			signatures = append(signatures, given)
		}
	}
	if len(signatures) > 0 {
		return signatures, nil
	}
	verb, form := "is not", fmt.Sprintf("%d hex digits", hex.EncodedLen(size))
	if c.Encoding == "base64" {
		form = fmt.Sprintf("%d characters of base64", base64.StdEncoding.EncodedLen(size))
	}
	if c.TimestampPrefix != "" {
		verb = "has no item that is"
	}
	return nil, fmt.Errorf("the %s header %s %s", c.Header, verb, strings.Join(nonEmpty(c.Prefix, form), " and "))
}

func (c Custom) signHMAC(o *Outgoing, secrets []string) error {
	if c.lacksSignedID(o.Header) { // The event is a job, or came before the source had this format.
		o.Header.Set(c.IDHeader, o.Header.Get(standardHeaders.id))
	}
	c.setSignature(o.request(), secrets[0])
	return nil
}

func (c Custom) lacksSignedID(header http.Header) bool {
	return strings.Contains(c.Signed, idMark) && c.IDHeader != "" && header.Get(c.IDHeader) == ""
}

// setSignature writes the present time and the signature to the request's headers.
func (c Custom) setSignature(r request, secret string) {
	timestamp, encode := timeFormats[c.TimestampFormat].now(), hex.EncodeToString
	if c.Encoding == "base64" {
		encode = base64.StdEncoding.EncodeToString
	}
	value := c.Prefix + encode(c.sum(r, timestamp, secret))
	if c.TimestampHeader != "" {
		r.header.Set(c.TimestampHeader, timestamp)
	} else if c.TimestampPrefix != "" {
		value = c.TimestampPrefix + timestamp + c.separator() + value
	}
	r.header.Set(c.Header, value)
}

// sum returns the HMAC of the template, filled in from the request. It fills it in one pass, so a value that looks
// like a placeholder stays as it is.
func (c Custom) sum(r request, timestamp, secret string) []byte {
	before, after, _ := strings.Cut(c.Signed, bodyMark)
	if before != "" || after != "" {
		id := r.header.Get(c.IDHeader)
		if c.IDPath != "" && strings.Contains(c.Signed, idMark) {
			id = scalarAt(r.document(), c.IDPath)
		}
		fill := strings.NewReplacer(idMark, id, timestampMark, timestamp, urlMark, r.url)
		before, after = fill.Replace(before), fill.Replace(after)
	}
	mac := hmac.New(algorithms[c.Algorithm], []byte(secret))
	mac.Write([]byte(before))
	mac.Write(r.body)
	mac.Write([]byte(after))
	return mac.Sum(nil)
}
