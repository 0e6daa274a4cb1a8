// Package form binds the fields of an HTML form to Go values.
package form

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/waybillhq/waybill/internal/base/check"
	"github.com/waybillhq/waybill/internal/base/paste"
	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/pkg/storage"
)

// Kind is how a field is shown. The default is one line of text.
type Kind string

// The other kinds.
const (
	Area     Kind = "area"
	Password Kind = "password"
	Select   Kind = "select"
	Checkbox Kind = "checkbox"
	Choices  Kind = "choices" // A checkbox for each option.
)

// Field is one control. Its Name is the API's, so that an error of the store's finds it: see [check.InField].
type Field struct {
	Name, Label, Hint string
	Kind              Kind
	Options           []Option
	Required          bool
	// Exact keeps the spaces at the ends of what is typed, where they can mean something.
	Exact bool

	// Value is the text that it shows. Was is a fingerprint of what it showed at first, which the form sends back.
	Value, Was string
	Error      string

	group   string
	changed bool
	parse   func(string) error
}

// Option is one value of a Select, or of Choices.
type Option struct {
	Value, Label, Note string
}

// OptionsOf returns options that are called by their values.
func OptionsOf[T ~string](values ...T) []Option {
	return slicex.Map(values, func(value T) Option { return Option{Value: string(value), Label: string(value)} })
}

// Bind returns a field that shows what target has now. [Fields.Read] sets the target if somebody has changed the field.
func Bind[T any](target *T, codec Codec[T], field Field) *Field {
	field.Value = codec.Format(*target)
	field.Was = fingerprint(field.clean(field.Value))
	field.parse = func(text string) (err error) {
		*target, err = codec.Parse(text)
		return err
	}
	return &field
}

func fingerprint(text string) string {
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(text)))
}

func (f *Field) clean(text string) string {
	if f.Exact {
		return text
	}
	return paste.Trim(strings.ReplaceAll(text, "\r\n", "\n"))
}

// Has reports whether an option is chosen.
func (f *Field) Has(value string) bool {
	return slices.Contains(strings.Split(f.Value, "\n"), value)
}

// Fields are those of one form.
type Fields []*Field

// Folded puts fields under a heading that has to be opened.
func Folded(heading string, fields ...*Field) Fields {
	for _, field := range fields {
		field.group = heading
	}
	return fields
}

// Read takes in a form that has been sent, and returns its first mistake. It skips the fields that are as they were
// shown, so that it does not undo what somebody else has changed meanwhile.
func (fields Fields) Read(sent url.Values) (first error) {
	for _, f := range fields {
		text, was := f.clean(strings.Join(sent[f.Name], "\n")), sent.Get("was."+f.Name)
		if (was != "" || sent.Has(f.Name)) && fingerprint(text) != cmp.Or(was, f.Was) {
			f.Value, f.Was, f.changed = text, cmp.Or(was, f.Was), true
		}
		var err error
		if f.Required && f.Value == "" {
			err = errors.New("this is needed")
		} else if f.changed {
			err = f.parse(f.Value)
		}
		if err != nil && first == nil {
			first = Mistake(f.Name, "%w", err)
		}
	}
	return first
}

// Mistake returns an error that belongs to a field.
func Mistake(field, format string, args ...any) error {
	return check.InField(field, check.Errorf(storage.ErrInvalid, format, args...))
}

// Changed reports whether any of those fields was changed.
func (fields Fields) Changed(names ...string) bool {
	return slices.ContainsFunc(fields, func(f *Field) bool { return f.changed && slices.Contains(names, f.Name) })
}

// IfChanged returns value if any of those fields was changed, and otherwise nil.
func IfChanged[T any](fields Fields, value *T, names ...string) *T {
	if fields.Changed(names...) {
		return value
	}
	return nil
}

// OrZero returns value if that field was changed, and otherwise the zero value.
func OrZero[T any](fields Fields, value T, name string) (zero T) {
	if fields.Changed(name) {
		return value
	}
	return zero
}

// Mark puts a message beside a field, and reports whether there is one of that name.
func (fields Fields) Mark(name, message string) bool {
	at := slices.IndexFunc(fields, func(f *Field) bool { return f.Name == name })
	if at >= 0 {
		fields[at].Error = message
	}
	return at >= 0
}

// Group is a run of fields under one heading, or under none.
type Group struct {
	Heading string
	Fields  Fields
	// Open is true if any of them was changed or has a mistake.
	Open bool
}

// Groups returns the fields as they are shown.
func (fields Fields) Groups() (groups []Group) {
	for _, f := range fields {
		if len(groups) == 0 || groups[len(groups)-1].Heading != f.group {
			groups = append(groups, Group{Heading: f.group})
		}
		last := &groups[len(groups)-1]
		last.Fields, last.Open = append(last.Fields, f), last.Open || f.changed || f.Error != ""
	}
	return groups
}
