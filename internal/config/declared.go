package config

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/base/paste"
	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/ingest/provider"
	"github.com/waybillhq/waybill/pkg/storage"
)

// kinds are what a file can declare, in the order in which they are applied. A list's key is its kind's plural.
var kinds = []string{"event_type", "source", "subscription", "consumer", "schedule"}

// Declared is what the YAML file says should exist.
type Declared struct {
	file   string
	byKind map[string][]entry
	lines  map[identity]int
}

// Apply creates what is declared, or gives it the declared options. It deletes nothing: an entry that is taken out by
// mistake must not drop a queue's deliveries.
func (d Declared) Apply(ctx context.Context, client *waybill.Client, log *slog.Logger) error {
	for _, kind := range kinds {
		for _, entry := range d.byKind[kind] {
			if err := entry.apply(ctx, client, log); err != nil {
				id := entry.identity()
				return fmt.Errorf("%s line %d: %s %.140q: %w", d.file, d.lines[id], kind, id.name, err)
			}
		}
	}
	return nil
}

func (d *Declared) read(list node) error {
	items, err := list.items()
	if err != nil {
		return err
	}
	kind := strings.TrimSuffix(list.path, "s")
	for _, item := range items {
		entry := newEntry(kind)
		if err := decodeEntry(item, entry); err != nil {
			return err
		}
		id := entry.identity()
		if id.name == "" {
			return item.errorf("this one has no name")
		}
		if first, taken := d.lines[id]; taken {
			return item.errorf("the name %.140q is taken on line %d", id.name, first)
		}
		if err := entry.checkSecret(); err != nil {
			return item.errorf("%w", err)
		}
		d.lines[id] = item.Line
		d.byKind[kind] = append(d.byKind[kind], entry)
	}
	return nil
}

// decodeEntry validates after each member, because the store's errors do not say which member is at fault. An error
// that is still there at the end is reported at the member with which it first appeared.
func decodeEntry(item node, into entry) error {
	members, err := item.members()
	if err != nil {
		return err
	}
	firstAt := map[string]node{}
	var invalid error
	for _, m := range members {
		if err := m.decode(reflect.ValueOf(into).Elem()); err != nil {
			return err
		}
		invalid = into.validate()
		if invalid != nil && firstAt[invalid.Error()].Node == nil {
			firstAt[invalid.Error()] = m.value
		}
	}
	if invalid != nil {
		return firstAt[invalid.Error()].errorf("%w", invalid)
	}
	return nil
}

// Choices are the values that a key of a declaration, or the flag of the same name, can have.
var Choices = map[string][]string{
	"provider": provider.Names(),
	"mode":     Words(storage.Parallel, storage.Ordered, storage.Latest),
	"format": Words(
		storage.FormatRaw, storage.FormatEnvelope, storage.FormatCloudEventStructured, storage.FormatCloudEventBinary,
	),
	"scheme":   Words(storage.SchemeStandard, storage.SchemeSvix, storage.SchemeHex),
	"key_type": Words(storage.KeyHMAC, storage.KeyEd25519),
	"missed":   Words(storage.MissedLatest, storage.MissedAll, storage.MissedSkip),
}

// Words returns constants of a string type as plain strings.
func Words[T ~string](values ...T) []string {
	return slicex.Map(values, func(value T) string { return string(value) })
}

var (
	// undeclarable are members of the API's bodies that a start would not apply, or that a file has no form for.
	undeclarable = []string{"created_by", "enabled", "payload_base64"}

	// neverZero are members for which the API takes zero as "the default". In a file, it is more likely a mistake.
	neverZero = []string{
		"url", "timeout", "max_in_flight", "max_age", "max_logged_attempts", "max_attempts", "max_backoff",
	}

	variableReference = regexp.MustCompile(`^\$(\{[^}]*\}|[A-Z_][A-Z0-9_]*)$`)
)

// applyFileRules is where the file differs from the API, since people write it by hand.
func applyFileRules(key string, field reflect.Value) error {
	switch {
	case Choices[key] != nil:
		choice, err := oneOf(field.String(), Choices[key])
		field.SetString(choice)
		return err
	case key == "secret" && variableReference.MatchString(paste.Value(field.String())): // Anybody could guess such a secret.
		return errors.New("variables are not expanded; write secret_ref: env:NAME instead")
	case key == "credentials" && slices.ContainsFunc(field.MapKeys(), func(name reflect.Value) bool {
		return variableReference.MatchString(field.MapIndex(name).String())
	}):
		return errors.New("variables are not expanded; write NAME: env:VARIABLE under credential_refs instead")
	case slices.Contains(neverZero, key) && reflect.Indirect(field).IsZero():
		return errors.New("it must not be zero or empty; leave it out to get the default")
	}
	return nil
}
