package storage_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/base/units"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
	"github.com/waybillhq/waybill/pkg/archive"
	"github.com/waybillhq/waybill/pkg/storage"
)

// keptArchive keeps its files in memory. beforePut, if it is set, can refuse one.
type keptArchive struct {
	files     map[string][]byte
	beforePut func(name string) error
}

func (a *keptArchive) Put(_ context.Context, name string, content []byte) error {
	if a.beforePut != nil {
		if err := a.beforePut(name); err != nil {
			return err
		}
	}
	if a.files == nil {
		a.files = map[string][]byte{}
	}
	if len(content) > 0 {
		a.files[name] = content
	}
	return nil
}

func (a *keptArchive) Location(name string) string {
	return name
}

// archivedLines has what a reader of the files would take from them.
type archivedLines struct {
	payloads, errors, states, actions []string
}

func readArchived(t *testing.T, files ...[]byte) (all archivedLines) {
	t.Helper()
	type attempt struct{ Error string }
	var text bytes.Buffer
	for _, file := range files {
		require.NoError(t, storage.ReadArchive(&text, bytes.NewReader(file), fixture.SecretKey))
	}
	for line := range bytes.Lines(text.Bytes()) {
		var record struct {
			Event *struct {
				Payload []byte `json:"payload_base64"`
			}
			Delivery *struct {
				State string
				Log   []attempt `json:"attempt_log"`
			}
			Attempt *attempt
			Audit   *struct{ Action string }
		}
		require.NoError(t, json.Unmarshal(line, &record))
		switch {
		case record.Event != nil:
			all.payloads = append(all.payloads, string(record.Event.Payload))
		case record.Delivery != nil:
			all.states = append(all.states, record.Delivery.State)
			all.errors = append(all.errors, slicex.Map(record.Delivery.Log, func(a attempt) string { return a.Error })...)
		case record.Attempt != nil:
			all.errors = append(all.errors, record.Attempt.Error)
		default:
			all.actions = append(all.actions, record.Audit.Action)
		}
	}
	return all
}

func (a *keptArchive) lines(t *testing.T) archivedLines {
	t.Helper()
	return readArchived(t, slices.Collect(maps.Values(a.files))...)
}

func eachArchiving(t *testing.T, test func(*testing.T, *fixture.Fixture, *keptArchive)) {
	t.Helper()
	fixture.Installed.Each(t, func(t *testing.T, db *dbtest.DB) {
		place := &keptArchive{}
		test(t, fixture.New(t, db, db.URL, waybill.Options{Archive: place}), place)
	})
}

// fillWithOld leaves a row that is past its retention for each sweep that archives.
func fillWithOld(t *testing.T, f *fixture.Fixture) {
	t.Helper()
	f.Dead(storage.NewEvent{Payload: []byte("dead")})
	completeAll(t, f, []string{"completed"})
	f.Publish(waybill.OutboxEvent{Type: "a", Payload: []byte("history")})
	f.Advance(400 * units.Day)
}

func countRecords(t *testing.T, db *dbtest.DB) [4]int {
	t.Helper()
	return [4]int{db.Count(t, "waybill_events"), db.Count(t, "waybill_deliveries"), db.Count(t, "waybill_attempts"), db.Count(t, "waybill_audit WHERE action <> 'setting.change'")}
}

func TestFolderGetsAllThatTheReaperRemovesOnce(t *testing.T) {
	fixture.Installed.Each(t, func(t *testing.T, db *dbtest.DB) {
		folder := t.TempDir()
		f := fixture.New(t, db, db.URL, waybill.Options{Archive: archive.Folder(folder), Retention: storage.Retention{Attempts: storage.Forever}})
		payloads := append(numbers(600), string(compressible), "\x00\xff", "")
		completeAll(t, f, payloads)
		// Every other event has a delivery, and goes with that. The others go as history.
		pulled := f.Subscribe(storage.SubscriptionOptions{EventTypes: []string{"taken"}})
		var events []waybill.OutboxEvent
		for i, payload := range numbers(700) {
			events = append(events, waybill.OutboxEvent{Type: []string{"taken", "passed"}[i%2], Payload: []byte(payload)})
		}
		f.Publish(events...)
		require.NoError(t, f.DeleteSubscription(t.Context(), pulled.ID))
		fillWithOld(t, f)

		reap(t, f)

		require.Zero(t, countRecords(t, db))
		paths, err := filepath.Glob(filepath.Join(folder, "*", "*", "*", "*", "*"))
		require.NoError(t, err)
		lines := readArchived(t, slicex.Map(paths, func(path string) []byte {
			file, err := os.ReadFile(path)
			require.NoError(t, err)
			return file
		})...)
		require.ElementsMatch(t, slices.Concat(payloads, numbers(700), []string{"dead", "completed", "history"}), lines.payloads)
		require.Len(t, lines.states, len(payloads)+350+2)
		require.Equal(t, []string{"no good"}, lines.errors)
		require.Contains(t, lines.actions, "subscription.delete")
		require.Equal(t, len(paths), db.Count(t, "waybill_archives"))
	})
}

func TestNothingIsRemovedWhileTheArchiveFailsAndOtherSweepsGoOn(t *testing.T) {
	eachArchiving(t, func(t *testing.T, f *fixture.Fixture, place *keptArchive) {
		fillWithOld(t, f)
		before := countRecords(t, f.DB)
		full := errors.New("the disk is full")
		place.beforePut = func(string) error { return full }
		for _, name := range []string{"audit", "attempts", "deliveries", "dead_letters", "history"} {
			client := fixture.Open(t, f.DB.URL, waybill.Options{Archive: place})
			for range 3 {
				require.ErrorIs(t, withoutValue(sweepNamed(t, client, name).Batch(t.Context())), full, name)
			}
		}
		require.Equal(t, before, countRecords(t, f.DB))
		require.Equal(t, 5, f.DB.Count(t, "waybill_archives"), "a process that tries again records no more files")

		require.ErrorIs(t, withoutValue(f.Reap(t.Context(), waybill.ReapOptions{})), full)
		erasure := beginErasure(t, f, storage.ErasureOptions{Tenant: "acme"})
		require.ErrorIs(t, withoutValue(f.Reap(t.Context(), waybill.ReapOptions{})), full)
		erasure, err := f.GetErasure(t.Context(), erasure.ID)
		require.NoError(t, err)
		require.True(t, erasure.Done)

		place.beforePut = func(name string) error { return map[bool]error{true: full}[strings.HasPrefix(name, "events/")] }
		require.ErrorIs(t, withoutValue(f.Reap(t.Context(), waybill.ReapOptions{})), full)
		require.Equal(t, 3, f.DB.Count(t, "waybill_events"))

		place.beforePut = nil
		f.Reaped(waybill.ReapOptions{})
		require.Zero(t, f.DB.Count(t, "waybill_events"))
		require.ElementsMatch(t, []string{"dead", "completed", "history"}, place.lines(t).payloads)
		require.Equal(t, []string{"no good"}, place.lines(t).errors)
	})
}

func TestProcessWithNoArchiveRemovesNothingUntilArchivingIsTurnedOff(t *testing.T) {
	eachArchiving(t, func(t *testing.T, f *fixture.Fixture, _ *keptArchive) {
		require.Empty(t, f.Reaped(waybill.ReapOptions{}))
		fillWithOld(t, f)
		before := countRecords(t, f.DB)
		without := fixture.New(t, f.DB, f.DB.URL, waybill.Options{})
		for _, name := range []string{"audit", "attempts", "deliveries", "dead_letters", "history"} {
			require.ErrorContains(t, withoutValue(sweepNamed(t, without.Client, name).Batch(t.Context())), "has no archive", name)
		}
		require.Equal(t, before, countRecords(t, f.DB))

		require.NoError(t, withoutValue(sweepNamed(t, f.Client, "deliveries").Batch(t.Context())))
		require.ErrorContains(t, withoutValue(sweepNamed(t, without.Client, "events").Batch(t.Context())), "has no archive")
		require.Equal(t, 3, f.DB.Count(t, "waybill_events"))

		require.NoError(t, without.RequireArchive(t.Context(), false))
		without.Reaped(waybill.ReapOptions{})
		require.Zero(t, countRecords(t, f.DB))
	})
}

func TestRowThatFallsDueDuringAnUploadWaitsForAFileOfItsOwn(t *testing.T) {
	eachArchiving(t, func(t *testing.T, f *fixture.Fixture, place *keptArchive) {
		f.Publish(waybill.OutboxEvent{Type: "a", Payload: []byte("old")})
		completeAll(t, f, []string{"old"})
		f.Advance(40 * units.Day)
		place.beforePut = func(name string) error {
			if strings.HasPrefix(name, "deliveries/") {
				completeAll(t, f, []string{"late"})
			} else {
				f.Publish(waybill.OutboxEvent{Type: "a", Payload: []byte("late")})
			}
			f.DB.Exec(t, "UPDATE waybill_deliveries SET due_at = 1")
			f.DB.Exec(t, "UPDATE waybill_events SET created_at = 1")
			return nil
		}
		for _, name := range []string{"deliveries", "history"} {
			swept, err := sweepNamed(t, f.Client, name).Batch(t.Context())
			require.NoError(t, err)
			require.EqualValues(t, 1, swept.Rows, name)
		}
		place.beforePut = nil
		f.Reaped(waybill.ReapOptions{})
		require.ElementsMatch(t, []string{"old", "old", "late", "late"}, place.lines(t).payloads)
		require.Len(t, place.lines(t).states, 2)
	})
}

func TestErasureReportsTheFilesThatStillHoldItsData(t *testing.T) {
	fixture.Installed.Each(t, func(t *testing.T, db *dbtest.DB) {
		place := &keptArchive{}
		f := fixture.New(t, db, db.URL, waybill.Options{Archive: place, Retention: storage.Retention{Archives: 100 * units.Day}})
		holding := func(mark string) (names []string) {
			for name, file := range place.files {
				if lines := readArchived(t, file); strings.Contains(strings.Join(append(lines.payloads, lines.errors...), ""), mark) {
					names = append(names, name)
				}
			}
			return names
		}
		f.Put(storage.NewEvent{Subject: "job", Payload: []byte("JOB")})
		failFirst(t, f, queue)
		var id storage.EventID
		for _, event := range []waybill.OutboxEvent{personalEvent("other", bystander, ""), personalEvent("acme", planted, "")} {
			id = f.Publish(event)
			f.Advance(45 * units.Day)
			f.Reaped(waybill.ReapOptions{})
		}
		require.Len(t, holding(planted), 1)
		require.Empty(t, db.Search(t, planted))

		for _, options := range []storage.ErasureOptions{{Tenant: "acme"}, {Tenant: "acme", Subject: planted}, {Event: id.String()}, {Tenant: "acme", DryRun: true}} {
			require.Equal(t, storage.Erased{ArchiveFiles: 1, Archives: holding(planted)}, erase(t, f, options), "%+v", options)
		}
		require.Len(t, holding("JOB"), 2)
		require.Subset(t, erase(t, f, storage.ErasureOptions{Subject: "job"}).Archives, holding("JOB"))
		require.Zero(t, erase(t, f, storage.ErasureOptions{Subject: planted}))

		f.Advance(101 * units.Day)
		require.Equal(t, map[string]int64{"archives": int64(len(place.files))}, reap(t, f))
		require.Zero(t, erase(t, f, storage.ErasureOptions{Tenant: "acme"}))
	})
}

func TestErasureDuringAnUploadReportsThatFile(t *testing.T) {
	eachArchiving(t, func(t *testing.T, f *fixture.Fixture, place *keptArchive) {
		f.Publish(personalEvent("acme", planted, ""))
		f.Advance(40 * units.Day)
		place.beforePut = func(name string) error {
			require.Equal(t, storage.Erased{Events: 1, ArchiveFiles: 1, Archives: []string{name}}, erase(t, f, storage.ErasureOptions{Tenant: "acme"}))
			return nil
		}
		require.Equal(t, map[string]int64{"history": 1}, f.Reaped(waybill.ReapOptions{}))
		require.Len(t, place.files, 1)
	})
}

func TestEncryptedPayloadStaysSoInTheArchive(t *testing.T) {
	eachArchiving(t, func(t *testing.T, f *fixture.Fixture, place *keptArchive) {
		require.NoError(t, f.SetEncryption(t.Context(), true))
		completeAll(t, f, []string{planted, string(compressible)})
		f.Advance(40 * units.Day)
		f.Reaped(waybill.ReapOptions{})
		require.ElementsMatch(t, []string{planted, string(compressible)}, place.lines(t).payloads)
		events := slices.Max(slices.Collect(maps.Keys(place.files)))
		require.ErrorContains(t, storage.ReadArchive(new(bytes.Buffer), bytes.NewReader(place.files[events])), "it is encrypted")
		require.ErrorIs(t, storage.ReadArchive(new(bytes.Buffer), strings.NewReader("not a file")), storage.ErrInvalid)
		cut := place.files[events][:len(place.files[events])-4]
		require.ErrorContains(t, storage.ReadArchive(new(bytes.Buffer), bytes.NewReader(cut), fixture.SecretKey), "damaged")
	})
}

func TestAuditEntriesSessionsAndFormsGoAtTheirOwnAges(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		ctx, sessions := t.Context(), storage.UpkeepOf(f.Store).Sessions()
		require.NoError(t, withoutValue(f.CreatePortalLink(ctx, storage.PortalLinkOptions{Tenant: "acme"})))
		session, err := sessions.LogIn(ctx, "token", storage.Key{ID: "admin"})
		require.NoError(t, err)
		_, _, err = sessions.BeginForm(ctx, session, "nonce")
		require.NoError(t, err)
		require.Empty(t, reap(t, f))
		f.Advance(time.Hour)
		reap(t, f)
		require.Equal(t, [2]int{1, 1}, [2]int{f.DB.Count(t, "waybill_sessions"), f.DB.Count(t, "waybill_forms")})
		f.Advance(364 * units.Day)
		reap(t, f)
		require.Zero(t, f.DB.Count(t, "waybill_sessions")+f.DB.Count(t, "waybill_forms"))
		f.Advance(units.Day)
		require.Equal(t, map[string]int64{"audit": 3}, reap(t, f))
	})
}

func TestHistoryWaitsForAnEventThatIsLocked(t *testing.T) {
	fixture.Installed.On(t, rowLocking, func(t *testing.T, db *dbtest.DB) {
		f := fixture.New(t, db, db.URL, waybill.Options{})
		f.Happen("first", "locked", "last")
		f.Advance(40 * units.Day)
		id, tx := dbtest.Value[int64](t, db, "SELECT id FROM waybill_events WHERE position = 2"), db.Begin(t)
		require.NoError(t, withoutValue(tx.ExecContext(t.Context(), db.Bind("UPDATE waybill_events SET actor = 'a' WHERE id = ?"), id)))
		require.Equal(t, map[string]int64{"history": 1}, f.Reaped(waybill.ReapOptions{}))
		require.NoError(t, tx.Commit())
		require.Equal(t, map[string]int64{"history": 2}, reap(t, f))
	})
}
