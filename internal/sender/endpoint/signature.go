package endpoint

import (
	"slices"
	"strings"

	"github.com/waybillhq/waybill/internal/base/check"
	"github.com/waybillhq/waybill/internal/secret/signing"
)

// HexSignature is where a subscription that signs with a hex HMAC has chosen to put things.
type HexSignature struct {
	Header, Prefix string

	// These two are optional.
	IDHeader, TypeHeader string
}

// NextHeader is where the new secret's signature goes during a rotation, beside the old one's in header.
func NextHeader(header string) string {
	return header + "-Next"
}

// Check admits a signature whose headers differ from each other, from the sender's own and from the extra headers.
func (s HexSignature) Check(extra map[string]string) error {
	if len(s.Prefix) > 40 || !IsHeaderValue(s.Prefix) {
		return check.InField("signature.prefix",
			invalid("the signature's prefix must be at most 40 printable ASCII characters"))
	}
	if strings.EqualFold(s.IDHeader, signing.IDHeader) {
		s.IDHeader = "" // Every request has the id there anyway.
	}
	taken := []string{"webhook-id"}
	for _, header := range []struct{ field, name string }{
		{"signature.header", s.Header}, {"signature.header", NextHeader(s.Header)},
		{"signature.id_header", s.IDHeader}, {"signature.type_header", s.TypeHeader},
	} {
		name := header.name
		if name == "" {
			continue
		}
		if err := CheckHeaderName(name); err != nil {
			return check.InField(header.field, err)
		}
		lower := strings.ToLower(name)
		if slices.Contains(taken, lower) || strings.HasPrefix(lower, "waybill-") {
			return check.InField(header.field, invalid("the header %s would be set twice", name))
		}
		taken = append(taken, lower)
	}
	return CheckHeaders(extra, taken...)
}
