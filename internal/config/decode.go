package config

import (
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/base/suggest"
)

// The YAML library parses the file, and decode fills the API's request types from its nodes, by their JSON names. The
// library's own decoder does not fit: it quotes values in its errors, secrets too, reads 010 as 8, and refuses "5".

// node is a part of the file, with the place that an error about it should name.
type node struct {
	*yaml.Node
	line int
	path string
}

// child follows an alias, but keeps the line on which the alias stands. An item of a list has no key.
func (n node) child(key string, value *yaml.Node) node {
	child := node{Node: value, line: value.Line, path: strings.Trim(n.path+"."+wordOf(key), ".")}
	if value.Kind == yaml.AliasNode {
		child.Node = value.Alias
	}
	return child
}

// wordOf returns a key up to its first colon. If the space after the colon is missing, the rest could be a secret.
func wordOf(key string) string {
	word, _, _ := strings.Cut(key, ":")
	return word
}

func (n node) isNull() bool {
	return n.Tag == "!!null"
}

func (n node) errorf(format string, args ...any) error {
	return fmt.Errorf("line %d: %s: %w", n.line, n.path, fmt.Errorf(format, args...))
}

// member is one key of a mapping, with its value.
type member struct {
	key, value node
}

// members returns a mapping's own members, and then those that it merges in with << and does not override.
func (n node) members() ([]member, error) {
	const maxMerges = 10 // Without a limit, a mapping that merges itself would never end.
	var members []member
	seen := map[string]bool{}
	for depth, mapping := 0, n.Node; mapping != nil; depth++ {
		if mapping.Kind != yaml.MappingNode || depth > maxMerges {
			return nil, n.errorf("expected keys with values")
		}
		var merged *yaml.Node
		for pair := range slices.Chunk(mapping.Content, 2) {
			name := pair[0].Value
			m := member{key: node{Node: pair[0], line: pair[0].Line, path: n.path}, value: n.child(name, pair[1])}
			switch {
			case m.key.Tag == "!!merge" && merged == nil:
				merged = m.value.Node
			case !seen[name]:
				seen[name] = true
				members = append(members, m)
			case depth == 0:
				return nil, n.child(name, pair[0]).errorf("it is set twice")
			}
		}
		mapping = merged
	}
	return members, nil
}

func (n node) items() ([]node, error) {
	if n.Kind != yaml.SequenceNode {
		return nil, n.errorf("expected a list: write [a, b], or start each item's line with a dash")
	}
	return slicex.Map(n.Content, func(item *yaml.Node) node { return n.child("", item) }), nil
}

// decode fills into from the node, and refuses whatever its type has no place for.
func (n node) decode(into reflect.Value) error {
	if into.Type() == reflect.TypeFor[json.RawMessage]() {
		text, err := n.document()
		into.SetBytes(text)
		return err
	}
	switch into.Kind() {
	case reflect.Pointer:
		into.Set(reflect.New(into.Type().Elem()))
		return n.decode(into.Elem())
	case reflect.Struct, reflect.Map:
		members, err := n.members()
		for _, m := range members {
			if err := m.decode(into); err != nil {
				return err
			}
		}
		return err
	case reflect.Slice:
		items, err := n.items()
		into.Set(reflect.MakeSlice(into.Type(), len(items), len(items))) // An empty list is not a missing one.
		for i, item := range items {
			if err := item.decode(into.Index(i)); err != nil {
				return err
			}
		}
		return err
	}
	if n.Kind == yaml.MappingNode && strings.HasSuffix(n.path, ".transform.body") {
		return n.errorf("expected an expression; put it in single quotes, or YAML takes it for keys with values")
	}
	if n.Kind != yaml.ScalarNode || n.isNull() {
		return n.errorf("expected a single value")
	}
	if err := setScalar(into, strings.TrimRight(n.Value, "\n")); err != nil { // A block scalar ends in a line break.
		return n.errorf("%w", err)
	}
	return nil
}

// decode fills the entry of a map, or the field of a struct, that the member's key names.
func (m member) decode(into reflect.Value) error {
	if into.Kind() == reflect.Map {
		if into.IsNil() {
			into.Set(reflect.MakeMap(into.Type()))
		}
		entry := reflect.New(into.Type().Elem()).Elem()
		err := m.value.decode(entry)
		into.SetMapIndex(reflect.ValueOf(m.key.Value), entry)
		return err
	}
	keys, fields := fieldsOf(into)
	field, known := fields[m.key.Value]
	if !known {
		word := wordOf(m.key.Value)
		return m.key.errorf("%.40q is not a key here; %s", word, suggest.Hint(word, keys))
	}
	if m.value.isNull() {
		return m.value.errorf("it is empty; give it a value, or leave it out")
	}
	if err := m.value.decode(field); err != nil {
		return err
	}
	if err := applyFileRules(m.key.Value, field); err != nil {
		return m.value.errorf("%w", err)
	}
	return nil
}

// fieldsOf returns the JSON names of a struct's fields, in order, and the fields by those names.
func fieldsOf(object reflect.Value) (keys []string, fields map[string]reflect.Value) {
	fields = map[string]reflect.Value{}
	for _, field := range reflect.VisibleFields(object.Type()) {
		key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if key != "" && !slices.Contains(undeclarable, key) {
			keys = append(keys, key)
			fields[key] = object.FieldByIndex(field.Index)
		}
	}
	return keys, fields
}

// setScalar goes by the field's type and not by YAML's guess, so 007 stays as it is in a secret, and "5" is a number.
func setScalar(into reflect.Value, text string) error {
	switch into := into.Addr().Interface().(type) {
	case encoding.TextUnmarshaler:
		return into.UnmarshalText([]byte(text))
	case *bool:
		return either(into, "false", "true")(text)
	}
	switch {
	case into.CanInt():
		n, err := strconv.ParseInt(text, 10, into.Type().Bits())
		if err != nil {
			return fmt.Errorf("%.40q is not a whole number", text)
		}
		into.SetInt(n)
	case into.CanFloat():
		n, err := strconv.ParseFloat(text, 64)
		if err != nil {
			return fmt.Errorf("%.40q is not a number; write one like 10 or 0.5", text)
		}
		into.SetFloat(n)
	case into.Kind() == reflect.String:
		into.SetString(text)
	default:
		return errors.New("it can be set only through the API")
	}
	return nil
}
