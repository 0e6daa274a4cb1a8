package provider

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/waybillhq/waybill/internal/base/check"
	"github.com/waybillhq/waybill/internal/base/slicex"
)

// Paths say where in a JSON body a source finds more labels. It is stored as JSON.
type Paths struct {
	Subject    []string `json:"subject,omitempty"`
	TypeSuffix string   `json:"type_suffix,omitempty"`
}

const maxPaths = 10

// plainPath admits none of the characters that are operators to gjson, except the | at which scalarAt splits a path.
// A lookup is thus one pass over the body.
var plainPath = regexp.MustCompile(`^[\pL\d_$-]+([.|][\pL\d_$-]+)*$`)

// Check returns why the paths cannot be used, if they cannot.
func (p Paths) Check() error {
	if len(p.Subject) > maxPaths {
		return invalid("there are %d subject paths; the limit is %d", len(p.Subject), maxPaths)
	}
	return checkPaths(append(nonEmpty(p.TypeSuffix), p.Subject...))
}

func checkPaths(paths []string) error {
	for _, path := range paths {
		if len(path) > check.MaxLabel || !plainPath.MatchString(path) || strings.HasPrefix(path, "$.") {
			return invalid("the path %.80q must be keys and array indexes joined by dots, like commits.0.id, "+
				"with | between alternatives, and at most %d bytes long", path, check.MaxLabel)
		}
	}
	return nil
}

// apply adds what the body says to the labels. It never fails: a body that lacks a value is still a webhook to keep.
func (p Paths) apply(labels Labels, body []byte) Labels {
	parts := slicex.Map(p.Subject, func(path string) string { return scalarAt(body, path) })
	if slices.Contains(parts, "") {
		parts = nil // A partial subject would put unrelated events in one order.
	}
	labels.Subject = strings.Join(parts, "/")
	if check.Text("subject", labels.Subject, check.MaxSubject) != nil { // Its hash can be stored, and is as unique.
		labels.Subject = fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(labels.Subject)))
	}
	if suffix := typeAt(body, p.TypeSuffix); suffix != "" && len(labels.Type)+1+len(suffix) <= check.MaxLabel {
		labels.Type = strings.TrimPrefix(labels.Type+"."+suffix, ".")
	}
	return labels
}

// scalarAt returns the text of the first of a path's alternatives that leads to a string, number or boolean.
func scalarAt(body []byte, path string) string {
	for alternative := range strings.FieldsFuncSeq(path, func(r rune) bool { return r == '|' }) {
		switch value := gjson.GetBytes(body, alternative); {
		case value.Str != "":
			return value.Str
		case value.Type == gjson.Number || value.IsBool():
			return value.Raw
		}
	}
	return ""
}

// typeAt is like scalarAt, but returns "" for a value that cannot be stored as a type.
func typeAt(body []byte, path string) string {
	if value := scalarAt(body, path); check.Text("type", value, check.MaxLabel) == nil {
		return value
	}
	return ""
}

// digestID is the delivery id for a sender that gives none, but whose bodies differ for every event and not for a retry.
func digestID(body []byte) string {
	if len(body) == 0 {
		return ""
	}
	return fmt.Sprintf("sha256:%x", sha256.Sum256(body))
}

// byDigest labels a request with its digestID, and with the type at a path, which may be empty.
func byDigest(typePath string) func(request, []byte) (Labels, error) {
	return func(r request, document []byte) (Labels, error) {
		return Labels{Type: typeAt(document, typePath), DeliveryID: digestID(r.body)}, nil
	}
}
