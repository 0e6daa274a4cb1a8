package provider

import (
	"bytes"
	"mime"
	"net/url"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// This file finds and replaces single values in a body, for the senders that put their proof there. All other bytes
// stay as they are.

// field is a value, and the place of its text in a body. It is zero if the body has none.
type field struct {
	value string

	// start and end leave out the quotes of a JSON string.
	start, end int
}

func (f field) exists() bool {
	return f.start > 0
}

// becomes returns the field with a new value, which must need no escaping where it stands.
func (f field) becomes(value string) field {
	f.value = value
	return f
}

// replaceFields returns a copy of the body, in which each field that exists has its value.
func replaceFields(body []byte, fields ...field) []byte {
	fields = slices.SortedFunc(slices.Values(fields), func(a, b field) int { return a.start - b.start })
	replaced, copied := make([]byte, 0, len(body)), 0
	for _, f := range fields {
		if f.exists() {
			replaced = append(append(replaced, body[copied:f.start]...), f.value...)
			copied = f.end
		}
	}
	return append(replaced, body[copied:]...)
}

// jsonField takes a string or a number.
func jsonField(found gjson.Result) field {
	start, end := found.Index, found.Index+len(found.Raw)
	switch {
	case start > 0 && found.Type == gjson.Number:
		return field{value: found.Raw, start: start, end: end}
	case start > 0 && found.Type == gjson.String && len(found.Raw) >= len(`""`):
		return field{value: found.Str, start: start + 1, end: end - 1}
	}
	return field{}
}

// findInForm decodes the first field of that name and no other, so a body with a great many fields costs no memory.
func findInForm(form []byte, name string) field {
	prefix, offset := []byte(name+"="), 0
	for pair := range bytes.SplitSeq(form, []byte("&")) {
		if encoded, ok := bytes.CutPrefix(pair, prefix); ok {
			value, err := url.QueryUnescape(string(encoded))
			if err != nil {
				return field{}
			}
			return field{value: value, start: offset + len(prefix), end: offset + len(pair)}
		}
		offset += len(pair) + 1
	}
	return field{}
}

// These bound the work on a multipart form that nothing has verified.
const (
	maxParts      = 1000
	maxPartHeader = 1024
)

// findInMultipart finds the first part of that name that is no file. Package multipart does not say where a part is.
func findInMultipart(form []byte, boundary, name string) field {
	delimiter := []byte("\r\n--" + boundary)
	offset, count := 0, 0
	for part := range bytes.SplitSeq(form, delimiter) {
		if count++; count > maxParts {
			break
		}
		head, _, found := bytes.Cut(part[:min(len(part), maxPartHeader)], []byte("\r\n\r\n"))
		if found && partName(head) == name {
			start, end := offset+len(head)+len("\r\n\r\n"), offset+len(part)
			return field{value: string(form[start:end]), start: start, end: end}
		}
		offset += len(part) + len(delimiter)
	}
	return field{}
}

// partName takes the rest of a boundary's line and the headers after it. It returns "" for a file.
func partName(head []byte) string {
	for line := range strings.SplitSeq(string(head), "\r\n") {
		if name, value, _ := strings.Cut(line, ":"); strings.EqualFold(name, "Content-Disposition") {
			_, parameters, _ := mime.ParseMediaType(value)
			if _, isFile := parameters["filename"]; !isFile {
				return parameters["name"]
			}
		}
	}
	return ""
}
