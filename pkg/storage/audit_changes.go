package storage

import (
	"cmp"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"
)

// auditChange records that something was created, or which of its options have changed. If none has, it records
// nothing, so that what is declared at every start leaves no trace.
func (t *tx) auditChange(noun string, isNew bool, a act, changed []string) error {
	switch {
	case isNew:
		a.action = noun + ".create"
	case len(changed) == 0:
		return nil
	default:
		a.action, a.detail = cmp.Or(a.action, noun+".update"), strings.Join(changed, ", ")
	}
	return t.audit(a)
}

// notOptions are the fields, besides times, that change without anybody's asking.
var notOptions = []string{"HeldReason", "DisabledReason", "PublicKey", "HeaderNames", "CredentialNames"}

var wordStart = regexp.MustCompile(`([a-z])([A-Z])`)

// changedOptions names the fields in which two structs differ, as the API does. It gives the values of switches only.
func changedOptions[T any](before, after T) []string {
	return changedFields(reflect.ValueOf(before), reflect.ValueOf(after))
}

func changedFields(before, after reflect.Value) (names []string) {
	for field, now := range after.Fields() {
		was, name := before.FieldByIndex(field.Index), strings.ToLower(wordStart.ReplaceAllString(field.Name, "${1}_$2"))
		isList := now.Kind() == reflect.Slice || now.Kind() == reflect.Map
		switch {
		case field.Type == reflect.TypeFor[time.Time](), slices.Contains(notOptions, field.Name):
		case field.Type == reflect.TypeFor[Queue]():
			names = append(names, changedFields(was, now)...)
		case isList && was.Len()+now.Len() == 0, reflect.DeepEqual(was.Interface(), now.Interface()):
		case now.Kind() == reflect.Bool:
			names = append(names, fmt.Sprint(name, ": ", now.Bool()))
		default:
			names = append(names, name)
		}
	}
	return names
}

// changedSecrets names what is encrypted and differs. It compares the texts, since each encryption gives other bytes.
func (s *Store) changedSecrets(before, after secretHolder) (names []string) {
	earlier := before.ciphertexts()
	for i, c := range after.ciphertexts() {
		was, _ := s.open(c.owner, *earlier[i].column) // One that cannot be read counts as none.
		now, _ := s.open(c.owner, *c.column)
		if was != now {
			names = append(names, c.owner.option)
		}
	}
	return slices.Compact(names)
}
