package expression

import (
	"errors"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
	"github.com/tidwall/gjson"
)

// An event's JSON is parsed one level at a time, and only where an expression looks. Integers stay integers, and an
// array or object that a transformation passes on keeps its text.

const (
	// freeReads is how often a document may be gone through at no cost. Each level of a path reads its part once more.
	freeReads = 4

	// These many bytes beyond that, bytes that are looked up, members that are parsed, and names that are compared each cost
	// a unit.
	lookedUpPerUnit = 32
	skippedPerUnit  = 64
	membersPerUnit  = 2
	namesPerUnit    = 16
)

// jsonText is an array or an object of the event's.
type jsonText interface {
	text() string
}

func (e *Event) document(text []byte) ref.Val {
	e.rereadable += freeReads * len(text)
	return e.valueOf(strings.TrimSpace(string(text)))
}

// valueOf takes valid JSON, with no white space around it.
func (e *Event) valueOf(raw string) ref.Val {
	switch raw[0] {
	case '{':
		return &object{event: e, raw: raw}
	case '[':
		return &array{event: e, raw: raw}
	case '"':
		return types.String(gjson.Parse(raw).Str)
	case 't', 'f':
		return types.Bool(raw == "true")
	case 'n':
		return types.NullValue
	}
	return numberOf(raw)
}

// numberOf never rounds an integer.
func numberOf(raw string) ref.Val {
	if strings.ContainsAny(raw, ".eE") {
		if n, err := strconv.ParseFloat(raw, 64); err == nil {
			return types.Double(n)
		}
	} else if n, err := strconv.ParseInt(raw, 10, 64); err == nil {
		return types.Int(n)
	} else if n, err := strconv.ParseUint(raw, 10, 64); err == nil {
		return types.Uint(n)
	}
	return types.NewErr("the number %.40s does not fit into 64 bits", raw)
}

// member is one of an object's or, with no name, of an array's. Its value is made when it is first needed.
type member struct {
	name, raw string
	value     ref.Val
}

func (e *Event) membersOf(raw string) []member {
	free := min(e.rereadable, len(raw))
	e.rereadable -= free
	e.meter.charge((len(raw) - free) / skippedPerUnit)
	members := make([]member, 0, 8)
	for name, value := range gjson.Parse(raw).ForEach {
		if members = append(members, member{name: name.Str, raw: value.Raw}); len(members)%membersPerUnit == 0 {
			e.meter.charge(1)
		}
	}
	return members
}

func (m *member) valueIn(e *Event) ref.Val {
	if m.value == nil {
		m.value = e.valueOf(m.raw)
	}
	return m.value
}

// paidFor charges for text as it is looked up, since the key in a[b] is no step of its own.
func (e *Event) paidFor(value ref.Val) ref.Val {
	e.meter.charge(len(textOf(value)) / lookedUpPerUnit)
	return value
}

var errNotNative = errors.New("the event's JSON cannot be converted")

// object implements traits.Mapper. Of two members with one name, the later counts.
type object struct {
	event       *Event
	raw         string
	members     []member
	ignoresCase bool
}

func (o *object) parsed() []member {
	if o.members == nil {
		o.members = o.event.membersOf(o.raw)
	}
	return o.members
}

func (o *object) Find(key ref.Val) (ref.Val, bool) {
	name, isText := key.(types.String)
	if !isText {
		return nil, false
	}
	if o.ignoresCase {
		o.event.meter.charge(len(name) / textPerUnit)
		name = types.String(strings.ToLower(string(name)))
	}
	members := o.parsed()
	o.event.meter.charge(len(members) / namesPerUnit)
	for i := range slices.Backward(members) {
		if members[i].name == string(name) {
			return o.event.paidFor(members[i].valueIn(o.event)), true
		}
	}
	return nil, false
}

func (o *object) Get(key ref.Val) ref.Val {
	if value, found := o.Find(key); found {
		return value
	}
	return types.NewErr("no such key: %v", key)
}

func (o *object) Contains(key ref.Val) ref.Val {
	_, found := o.Find(key)
	return types.Bool(found)
}

// names are in sorted order, so that a loop over them gives the same result each time.
func (o *object) names() traits.Lister {
	members := o.parsed()
	o.event.meter.charge(len(members))
	names := make([]string, len(members))
	for i, m := range members {
		names[i] = m.name
	}
	slices.Sort(names)
	return types.NewStringList(types.DefaultTypeAdapter, slices.Compact(names))
}

func (o *object) Equal(other ref.Val) ref.Val {
	them, isMap := other.(traits.Mapper)
	if !isMap || o.Size() != them.Size() {
		return types.False
	}
	for names := o.Iterator(); names.HasNext() == types.True; {
		name := names.Next()
		theirs, found := them.Find(name)
		if !found {
			return types.False
		}
		if same := types.Equal(o.Get(name), theirs); same != types.True {
			return same
		}
	}
	return types.True
}

func (o *object) Iterator() traits.Iterator                 { return o.names().Iterator() }
func (o *object) Size() ref.Val                             { return o.names().Size() }
func (o *object) ConvertToNative(reflect.Type) (any, error) { return nil, errNotNative }
func (o *object) ConvertToType(to ref.Type) ref.Val         { return convert(o, to) }
func (o *object) Type() ref.Type                            { return types.MapType }
func (o *object) Value() any                                { return o }
func (o *object) text() string                              { return o.raw }

// array implements traits.Lister.
type array struct {
	event *Event
	raw   string
	items traits.Lister
}

func (a *array) parsed() traits.Lister {
	if a.items == nil {
		members := a.event.membersOf(a.raw)
		values := make([]ref.Val, len(members))
		for i := range members {
			values[i] = members[i].valueIn(a.event)
		}
		a.items = types.NewRefValList(types.DefaultTypeAdapter, values)
	}
	return a.items
}

func (a *array) Add(other ref.Val) ref.Val                 { return a.parsed().Add(other) }
func (a *array) Contains(item ref.Val) ref.Val             { return a.parsed().Contains(item) }
func (a *array) Equal(other ref.Val) ref.Val               { return a.parsed().Equal(other) }
func (a *array) Get(index ref.Val) ref.Val                 { return a.event.paidFor(a.parsed().Get(index)) }
func (a *array) Iterator() traits.Iterator                 { return a.parsed().Iterator() }
func (a *array) Size() ref.Val                             { return a.parsed().Size() }
func (a *array) ConvertToNative(reflect.Type) (any, error) { return nil, errNotNative }
func (a *array) ConvertToType(to ref.Type) ref.Val         { return convert(a, to) }
func (a *array) Type() ref.Type                            { return types.ListType }
func (a *array) Value() any                                { return a }
func (a *array) text() string                              { return a.raw }

func convert(value ref.Val, to ref.Type) ref.Val {
	switch to {
	case value.Type():
		return value
	case types.TypeType:
		return value.Type().(ref.Val)
	}
	return types.NewErr("a %s cannot be converted to a %s", value.Type().TypeName(), to.TypeName())
}
