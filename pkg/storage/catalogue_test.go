package storage_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
	"github.com/waybillhq/waybill/pkg/schema"
	"github.com/waybillhq/waybill/pkg/storage"
)

// objectOf returns a JSON object of exactly so many bytes.
func objectOf(size int) json.RawMessage {
	return json.RawMessage(`{"a":"` + strings.Repeat("x", size-8) + `"}`)
}

func TestEventTypeIsStoredReplacedAndDeleted(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		ctx := t.Context()
		put, err := f.PutEventType(ctx, ` "invoice.paid" `, storage.EventTypeOptions{
			Description: "Payé 💶", Schema: []byte("\uFEFF{ \"type\": \"object\" }\n"), Example: []byte(`[9007199254740993, 1.50]`), Deprecated: true,
		})
		require.NoError(t, err)
		require.Equal(t, "invoice.paid", put.Name)
		require.Equal(t, storage.EventTypeOptions{
			Description: "Payé 💶", Schema: []byte(`{"type":"object"}`), Example: []byte(`[9007199254740993,1.50]`), Deprecated: true,
		}, put.EventTypeOptions)
		got, err := f.GetEventType(ctx, "invoice.paid\n")
		require.NoError(t, err)
		require.Equal(t, put, got)

		f.DB.Exec(t, "UPDATE waybill_event_types SET options = ?, created_at = 7", []byte(`{"later":true}`))
		_, err = f.PutEventType(ctx, "invoice.paid", storage.EventTypeOptions{Schema: []byte("null")})
		require.NoError(t, err)
		got, err = f.GetEventType(ctx, "invoice.paid")
		require.NoError(t, err)
		require.Zero(t, got.EventTypeOptions)
		require.EqualValues(t, 7, got.CreatedAt.UnixMicro())
		require.Equal(t, `{"later":true}`, string(dbtest.Value[[]byte](t, f.DB, "SELECT options FROM waybill_event_types")))

		for _, other := range []string{"Invoice.paid", "invoice.pai", "\x00\xff"} {
			require.ErrorIs(t, f.DeleteEventType(ctx, other), storage.ErrNotFound, other)
		}
		require.NoError(t, f.DeleteEventType(ctx, "invoice.paid"))
		_, err = f.GetEventType(ctx, "invoice.paid")
		require.ErrorIs(t, err, storage.ErrNotFound)
	})
}

func TestEventTypeIsTakenUpToEachLimitAndRefusedBeyond(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		name := strings.Repeat("n", 255)
		largest := storage.EventTypeOptions{Description: strings.Repeat("d", 16<<10), Schema: objectOf(128 << 10), Example: objectOf(64 << 10)}
		_, err := f.PutEventType(t.Context(), name, largest)
		require.NoError(t, err)
		got, err := f.GetEventType(t.Context(), name)
		require.NoError(t, err)
		require.Equal(t, largest, got.EventTypeOptions)

		for cause, options := range map[string]storage.EventTypeOptions{
			"description is 16385 bytes":   {Description: largest.Description + "d"},
			"schema is 131073 bytes":       {Schema: objectOf(128<<10 + 1)},
			"example is 65537 bytes":       {Example: objectOf(64<<10 + 1)},
			"schema must be a JSON object": {Schema: []byte("true")},
			"schema is not JSON":           {Schema: []byte("{")},
			"nested at most 100 deep":      {Example: []byte(strings.Repeat("[", 101) + strings.Repeat("]", 101))},
		} {
			_, err := f.PutEventType(t.Context(), "a", options)
			require.ErrorIs(t, err, storage.ErrInvalid)
			require.ErrorContains(t, err, cause)
		}
		for name, cause := range map[string]string{" ": "needs a name", "..": "needs a name", "a.*": "is a pattern", name + "n": "256 bytes"} {
			_, err := f.PutEventType(t.Context(), name, storage.EventTypeOptions{})
			require.ErrorContains(t, err, cause)
		}
	})
}

func TestFullCatalogueIsListedInByteOrderAndRacersCannotOverfillIt(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		ctx := t.Context()
		var rows []string
		for i := range 9998 {
			rows = append(rows, fmt.Sprintf("('t.%04d', '', 1, 1)", i))
		}
		f.DB.Exec(t, "INSERT INTO waybill_event_types (name, description, created_at, updated_at) VALUES "+strings.Join(rows, ","))
		race := func(names ...string) (refused int) {
			var results []<-chan error
			for _, name := range names {
				results = append(results, dbtest.Go(func() error {
					_, err := f.PutEventType(ctx, name, storage.EventTypeOptions{})
					return err
				}))
			}
			for _, result := range results {
				if err := dbtest.Receive(t, result); err != nil {
					require.ErrorContains(t, err, "has 10000 event types, which is the limit")
					refused++
				}
			}
			return refused
		}
		require.Zero(t, race("Z", "Z", "Z"))
		require.Equal(t, 3, race("u", "v", "w", "x"))
		require.Zero(t, race("Z"), "a full catalogue can be changed")

		page, err := f.ListEventTypes(ctx, storage.PageOptions{Limit: 1000})
		require.NoError(t, err)
		require.Len(t, page.Items, 100)
		require.Equal(t, "Z", page.Items[0].Name)
		page, err = f.ListEventTypes(ctx, storage.PageOptions{Limit: 1, Cursor: page.Next})
		require.NoError(t, err)
		require.Len(t, page.Items, 1)
		require.Equal(t, "t.0099", page.Items[0].Name)
		_, err = f.ListEventTypes(ctx, storage.PageOptions{Cursor: "\x00"})
		require.ErrorIs(t, err, storage.ErrInvalid)
	})
}

func TestCatalogueWaitsForTheFence(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *dbtest.DB) {
		createVersion1(t, db)
		f := fixture.New(t, db, db.URL, waybill.Options{})
		_, err := f.PutEventType(t.Context(), "a", storage.EventTypeOptions{})
		require.ErrorContains(t, err, "`waybill schema fence`")
		page, err := f.ListEventTypes(t.Context(), storage.PageOptions{})
		require.NoError(t, err)
		require.Empty(t, page.Items)

		_, err = schema.Fence(t.Context(), db.SQL, schema.FenceOptions{})
		require.NoError(t, err)
		_, err = f.PutEventType(t.Context(), "a", storage.EventTypeOptions{})
		require.NoError(t, err)
	})
}
