package config

import (
	"bytes"
	"encoding/json"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/waybillhq/waybill/internal/base/jsonx"
)

// A schema, an example or a payload is any JSON. The file can have it as YAML, of which JSON is a part, or as JSON in a block
// of text.

var jsonNumber = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?$`)

func (n node) document() ([]byte, error) {
	if text := strings.TrimSpace(n.Value); n.Tag == "!!str" && (strings.HasPrefix(text, "{") || strings.HasPrefix(text, "[")) {
		return []byte(text), nil // Its entry's validation says what is wrong with it.
	}
	var text bytes.Buffer
	err := n.writeJSON(&text, 0)
	return text.Bytes(), err
}

// writeJSON keeps the order of keys, and every digit of a number.
func (n node) writeJSON(to *bytes.Buffer, depth int) (err error) {
	if depth > jsonx.MaxDepth || to.Len() > maxFile { // An alias can contain itself.
		return n.errorf("it is too large, or nested over %d deep", jsonx.MaxDepth)
	}
	switch {
	case n.Kind == yaml.MappingNode:
		members, err := n.members()
		if err != nil {
			return err
		}
		return writeEach(to, "{}", members, func(m member) error {
			writeString(to, m.key.Value)
			to.WriteByte(':')
			return m.value.writeJSON(to, depth+1)
		})
	case n.Kind == yaml.SequenceNode:
		items, _ := n.items() // It is a list.
		return writeEach(to, "[]", items, func(item node) error { return item.writeJSON(to, depth+1) })
	case n.isNull():
		to.WriteString("null")
	case n.Tag == "!!bool":
		to.WriteString(strings.ToLower(n.Value))
	case (n.Tag == "!!int" || n.Tag == "!!float") && jsonNumber.MatchString(n.Value):
		to.WriteString(n.Value)
	case n.Tag == "!!int" || n.Tag == "!!float":
		return n.errorf("%.40q could be a number or text; write it as JSON would, or put it in quotes", n.Value)
	default:
		writeString(to, n.Value)
	}
	return nil
}

func writeEach[T any](to *bytes.Buffer, brackets string, items []T, write func(T) error) error {
	to.WriteByte(brackets[0])
	for i, item := range items {
		if i > 0 {
			to.WriteByte(',')
		}
		if err := write(item); err != nil {
			return err
		}
	}
	return to.WriteByte(brackets[1])
}

func writeString(to *bytes.Buffer, text string) {
	encoder := json.NewEncoder(to)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text)  // A string always encodes.
	to.Truncate(to.Len() - 1) // The encoder ends the line.
}
