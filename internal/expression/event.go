package expression

import (
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/interpreter"
)

// Event is the variable event. It remembers what has been parsed, for the next expression, and so is for one goroutine.
type Event struct {
	ID, Type, Tenant, Subject, Source, Actor, Key string

	Time time.Time

	// Metadata is a JSON object, or empty.
	Metadata []byte
	Headers  http.Header
	Query    url.Values

	// Payload returns the payload as valid JSON, or false if it is none. It is called once at most.
	Payload func() ([]byte, bool)

	meter    meter
	payload  ref.Val
	metadata ref.Val
	headers  ref.Val
	query    ref.Val

	// rereadable is how many more bytes of JSON may be gone through at no cost.
	rereadable int
}

var (
	eventType = types.NewObjectType("Event")
	textMap   = types.NewMapType(types.StringType, types.StringType)

	errNoPayload = types.WrapErr(errors.New("no such key: payload, since it is not JSON"))
)

// field is one of event's.
type field struct {
	is    *types.Type
	value func(*Event) ref.Val
}

var fields = map[string]field{
	"id":       label(func(e *Event) string { return e.ID }),
	"type":     label(func(e *Event) string { return e.Type }),
	"tenant":   label(func(e *Event) string { return e.Tenant }),
	"subject":  label(func(e *Event) string { return e.Subject }),
	"source":   label(func(e *Event) string { return e.Source }),
	"actor":    label(func(e *Event) string { return e.Actor }),
	"key":      label(func(e *Event) string { return e.Key }),
	"time":     {types.TimestampType, func(e *Event) ref.Val { return types.Timestamp{Time: e.Time.UTC()} }},
	"payload":  {types.DynType, (*Event).payloadValue},
	"metadata": {types.NewMapType(types.StringType, types.DynType), (*Event).metadataValue},
	"headers":  {textMap, func(e *Event) ref.Val { return e.textObject(&e.headers, e.Headers, true) }},
	"query":    {textMap, func(e *Event) ref.Val { return e.textObject(&e.query, e.Query, false) }},
}

func label(of func(*Event) string) field {
	return field{types.StringType, func(e *Event) ref.Val { return types.String(of(e)) }}
}

func (e *Event) payloadValue() ref.Val {
	if e.payload == nil && e.Payload != nil {
		e.payload = errNoPayload
		if text, isJSON := e.Payload(); isJSON {
			e.payload = e.document(text)
		}
	}
	if e.payload == nil {
		return errNoPayload
	}
	return e.payload
}

func (e *Event) metadataValue() ref.Val {
	if e.metadata == nil && len(e.Metadata) == 0 {
		e.metadata = e.document([]byte("{}"))
	} else if e.metadata == nil {
		e.metadata = e.document(e.Metadata)
	}
	return e.metadata
}

// textObject joins the values of a name that is repeated.
func (e *Event) textObject(kept *ref.Val, values map[string][]string, ignoresCase bool) ref.Val {
	if *kept == nil {
		joined := make(map[string]string, len(values))
		for name, list := range values {
			if ignoresCase {
				name = strings.ToLower(name)
			}
			joined[name] = strings.Join(list, ", ")
		}
		text, _ := json.Marshal(joined) // Strings always encode.
		o := e.document(text).(*object)
		o.ignoresCase, *kept = ignoresCase, o
	}
	return *kept
}

// variables implements interpreter.Activation.
type variables Event

func (v *variables) ResolveName(name string) (any, bool) {
	if name == meterVariable {
		return &v.meter, true
	}
	return (*Event)(v), name == "event"
}

func (*variables) Parent() interpreter.Activation {
	return nil
}

// eventProvider adds the type of event to the library's own.
type eventProvider struct {
	types.Provider
}

func (p eventProvider) FindStructType(name string) (*types.Type, bool) {
	if name != eventType.TypeName() {
		return p.Provider.FindStructType(name)
	}
	return types.NewTypeTypeWithParam(eventType), true
}

func (p eventProvider) FindStructFieldType(structName, name string) (*types.FieldType, bool) {
	f, found := fields[name]
	if structName != eventType.TypeName() || !found {
		return p.Provider.FindStructFieldType(structName, name)
	}
	return &types.FieldType{
		Type: f.is,
		IsSet: func(event any) bool {
			value := f.value(event.(*Event))
			return value != types.String("") && value != errNoPayload
		},
		GetFrom: func(event any) (any, error) {
			value := f.value(event.(*Event))
			if failure, failed := value.(*types.Err); failed {
				return nil, failure
			}
			return value, nil
		},
	}, true
}
