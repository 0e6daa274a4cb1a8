// Package typeschema checks payloads against the JSON Schemas of the catalogue.
package typeschema

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/waybillhq/waybill/internal/base/check"
	"github.com/waybillhq/waybill/internal/base/jsonx"
)

const (
	// name stands for the schema's address, which the library needs and shows in its errors.
	name = "waybill:///schema"

	misfit = "does not fit the schema"

	maxFaults, maxFault = 3, 200
)

// Schema is safe for concurrent use.
type Schema struct {
	compiled *jsonschema.Schema
}

// Compile reads a schema of draft 2020-12, or of the draft that it names. It loads no file and no URL.
func Compile(text []byte) (*Schema, error) {
	if !bytes.HasPrefix(text, []byte("{")) {
		return nil, check.Errorf(check.ErrInvalid, `the schema must be a JSON object, like {"type": "object"}`)
	}
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(jsonschema.SchemeURLLoader{})
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	if err == nil {
		err = compiler.AddResource(name, document)
	}
	var compiled *jsonschema.Schema
	if err == nil {
		compiled, err = compiler.Compile(name)
	}
	if invalid, ok := errors.AsType[*jsonschema.SchemaValidationError](err); ok {
		return nil, check.Errorf(check.ErrInvalid, "the schema is not a JSON Schema: %s", faultsOf(invalid.Err))
	}
	if outside, ok := errors.AsType[*jsonschema.LoadURLError](err); ok {
		return nil, check.Errorf(check.ErrInvalid, "the schema refers to %.200q, which is outside it; put that under $defs",
			strings.TrimPrefix(outside.URL, "waybill:///"))
	}
	if err != nil {
		return nil, check.Errorf(check.ErrInvalid, "the schema cannot be used: %s", faultsOf(err))
	}
	return &Schema{compiled}, nil
}

// Check returns why a payload does not fit, in words that follow its name.
func (s *Schema) Check(payload []byte) error {
	if !jsonx.Embeddable(payload) {
		return fmt.Errorf("is not JSON in UTF-8, nested at most %d deep", jsonx.MaxDepth)
	}
	if hugeExponent.Match(payload) && hasHugeNumber(payload) {
		return errors.New("has a number with an exponent of over 999")
	}
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(payload))
	if err == nil {
		err = s.compiled.Validate(value)
	}
	if err != nil {
		return errors.New(misfit + ": " + faultsOf(err))
	}
	return nil
}

// WithoutValues cuts the faults, which quote the payload, from a text that ends with an error of Check's.
func WithoutValues(text string) string {
	if before, _, found := strings.Cut(text, misfit); found {
		return before + misfit
	}
	return text
}

// The library compares numbers exactly, so one like 1e999999 would keep it busy, and the relay with it.
var hugeExponent = regexp.MustCompile(`\d[eE][+-]?0*[1-9]\d{3}`)

func hasHugeNumber(payload []byte) bool {
	decoder := json.NewDecoder(bytes.NewReader(payload))
	decoder.UseNumber()
	for token, err := decoder.Token(); err == nil; token, err = decoder.Token() {
		if number, ok := token.(json.Number); ok && hugeExponent.MatchString(string(number)) {
			return true
		}
	}
	return false
}

// faultsOf words the first few of an error's innermost causes, each with its place.
func faultsOf(err error) string {
	root, ok := errors.AsType[*jsonschema.ValidationError](err)
	if !ok {
		return check.Clean(strings.ReplaceAll(err.Error(), name, ""), maxFault)
	}
	var faults []string
	for todo := []*jsonschema.ValidationError{root}; len(todo) > 0 && len(faults) < maxFaults; todo = todo[1:] {
		if len(todo[0].Causes) == 0 {
			faults = append(faults, check.Clean(todo[0].Error(), maxFault))
		}
		todo = append(todo, todo[0].Causes...)
	}
	return strings.Join(faults, "; ")
}
