package svix

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"reflect"
	"slices"

	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/pkg/api/client"
	"github.com/waybillhq/waybill/pkg/api/wire"
	"github.com/waybillhq/waybill/pkg/storage"
)

func (im *importer) readCatalogue(ctx context.Context) error {
	all, err := client.Collect(ctx, im.waybill.ListEventTypes, wire.Paging{}, 0)
	im.catalogue = slicex.ByKey(all.Items, func(t wire.EventType) string { return t.Name })
	return err
}

func (im *importer) importEventType(ctx context.Context, t eventType) error {
	result := EventType{Name: t.Name}
	err := record(&result.Outcome, im.putEventType(ctx, t, &result.Outcome))
	im.report.EventTypes = append(im.report.EventTypes, result)
	return err
}

// putEventType fills in the outcome. It returns only the errors of Waybill's API.
func (im *importer) putEventType(ctx context.Context, t eventType, outcome *Outcome) error {
	want, notes := translateEventType(t)
	have, exists := im.catalogue[t.Name]
	want.Internal, want.Validated = have.Internal, have.Validated // Svix has neither.
	if err := storage.EventTypeOptions(want).Validate(t.Name); err != nil {
		outcome.fail(err)
		return nil
	}
	outcome.Action, outcome.Notes = Created, notes
	if exists {
		outcome.setChanges(differences(have.EventTypeOptions, want))
	}
	if im.DryRun || outcome.Action == Unchanged {
		return nil
	}
	_, err := im.waybill.PutEventType(ctx, t.Name, want)
	return err
}

func translateEventType(t eventType) (options wire.EventTypeOptions, notes []string) {
	options = wire.EventTypeOptions{Description: t.Description, Deprecated: t.Deprecated || t.Archived}
	if t.Archived {
		notes = append(notes, "it is archived in Svix, and so deprecated in the catalogue")
	}
	if len(t.FeatureFlags) > 0 || t.FeatureFlag != "" {
		notes = append(notes, "its feature flags are not moved")
	}
	if len(t.Schemas) == 0 {
		return options, notes
	}
	newest := slices.MaxFunc(slices.Collect(maps.Keys(t.Schemas)), compareVersions)
	if len(t.Schemas) > 1 {
		notes = append(notes, "of its schemas, only the newest is moved")
	}
	options.Schema = t.Schemas[newest]
	var schema struct{ Examples []json.RawMessage }
	if json.Unmarshal(options.Schema, &schema) == nil && len(schema.Examples) > 0 {
		options.Example = schema.Examples[0] // It is the one that Svix shows and sends.
	}
	// Svix takes schemas that Waybill cannot use, such as one that refers to a URL. The type is worth having without it.
	if err := (storage.EventTypeOptions{Schema: options.Schema}).Validate("any"); err != nil {
		options.Schema, notes = nil, append(notes, "its schema is not moved: "+err.Error())
	}
	return options, notes
}

// compareVersions puts 9 before 10.
func compareVersions(a, b string) int {
	return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b))
}

func differences(have, want wire.EventTypeOptions) (members []string) {
	for member, differs := range map[string]bool{
		"description": have.Description != want.Description,
		"schema":      !sameJSON(have.Schema, want.Schema),
		"example":     !sameJSON(have.Example, want.Example),
		"deprecated":  have.Deprecated != want.Deprecated,
	} {
		if differs {
			members = append(members, member)
		}
	}
	slices.Sort(members)
	return members
}

// sameJSON ignores white space, escapes and the order of members. Nothing is the same as null.
func sameJSON(a, b json.RawMessage) bool {
	decode := func(text json.RawMessage) (value any) {
		decoder := json.NewDecoder(bytes.NewReader(text))
		decoder.UseNumber()
		_ = decoder.Decode(&value) // Both sides have been parsed before, so it fails only on nothing.
		return value
	}
	return reflect.DeepEqual(decode(a), decode(b))
}
