package expression

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
)

// appendJSON writes a value that has been paid for, and whose size is therefore bounded. The library's own conversion
// would write a large integer as text, and an object's members in any order.
func appendJSON(out []byte, value ref.Val) ([]byte, error) {
	switch v := value.(type) {
	case jsonText:
		return append(out, v.text()...), nil
	case types.Null:
		return append(out, "null"...), nil
	case types.Bool, types.Int, types.Uint, types.Double, types.String, types.Bytes, types.Timestamp:
		return appendScalar(out, v)
	case types.Duration:
		return appendScalar(out, v.ConvertToType(types.StringType))
	case *types.Optional:
		if !v.HasValue() {
			return appendJSON(out, types.NullValue)
		}
		return appendJSON(out, v.GetValue())
	case traits.Mapper:
		return appendObject(out, v)
	case traits.Lister:
		return appendArray(out, v)
	case *types.Err:
		return nil, v
	}
	return nil, fmt.Errorf("a %s cannot be written as JSON", value.Type().TypeName())
}

func appendScalar(out []byte, value ref.Val) ([]byte, error) {
	buffer := bytes.NewBuffer(out)
	encoder := json.NewEncoder(buffer)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value.Value()); err != nil {
		return nil, fmt.Errorf("the value %v cannot be written as JSON", value.Value())
	}
	return bytes.TrimSuffix(buffer.Bytes(), []byte("\n")), nil
}

func appendArray(out []byte, list traits.Lister) (_ []byte, err error) {
	out = append(out, '[')
	for i := range list.Size().(types.Int) {
		if i > 0 {
			out = append(out, ',')
		}
		if out, err = appendJSON(out, list.Get(i)); err != nil {
			return nil, err
		}
	}
	return append(out, ']'), nil
}

// appendObject can count on names that are text, since the rules allow no other key.
func appendObject(out []byte, object traits.Mapper) (_ []byte, err error) {
	var names []types.String
	for keys := object.Iterator(); keys.HasNext() == types.True; {
		names = append(names, types.String(textOf(keys.Next())))
	}
	slices.Sort(names)
	out = append(out, '{')
	for i, name := range names {
		if i > 0 {
			out = append(out, ',')
		}
		if out, err = appendScalar(out, name); err != nil {
			return nil, err
		}
		if out, err = appendJSON(append(out, ':'), object.Get(name)); err != nil {
			return nil, err
		}
	}
	return append(out, '}'), nil
}
