// Package waybilltest is for the tests of a program that uses Waybill. It gives each a real client on a database of its
// own, and nothing runs in the background: the test looks at what was enqueued or emitted, runs handlers one job at a
// time, and moves the clock.
//
// Every helper fails the test if it meets an error, so call them on the test's goroutine.
package waybilltest

import (
	"cmp"
	"crypto/rand"
	"database/sql"
	"encoding/base64"
	"log/slog"
	"path/filepath"
	"testing"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/base/testclock"
)

// Client is a [waybill.Client] with helpers. Give the code under test its Client field.
type Client struct {
	*waybill.Client

	// DB is the database, for the application's own tables and transactions. It is nil after [Open].
	DB *sql.DB

	t     testing.TB
	clock *testclock.Clock
}

// New returns a client on a new SQLite database, with those queues declared. Both go when the test ends.
func New(t testing.TB, queues ...string) *Client {
	t.Helper()
	const settings = "?_journal_mode=WAL&_pragma=synchronous(off)&_busy_timeout=10000&_txlock=immediate"
	db, err := sql.Open("sqlite", filepath.Join(t.TempDir(), "test.db")+settings)
	must(t, err)
	t.Cleanup(func() { must(t, db.Close()) })
	c := Open(t, db, waybill.Options{}, queues...)
	c.DB = db
	return c
}

// Open is New with options, on a database of the test's. No other client should use that, since only this one's clock moves.
// The defaults are a secret key that is made up, and a log that goes to the test.
func Open[D waybill.Database](t testing.TB, db D, options waybill.Options, queues ...string) *Client {
	t.Helper()
	key := make([]byte, 32)
	rand.Read(key)
	options.SecretKey = cmp.Or(options.SecretKey, base64.StdEncoding.EncodeToString(key))
	log := slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn}))
	options.Logger = cmp.Or(options.Logger, log)

	clock := &testclock.Clock{}
	client, err := waybill.Open(testclock.With(t.Context(), clock), db, options)
	must(t, err)
	t.Cleanup(func() { must(t, client.Close()) })
	for _, queue := range queues {
		_, err := client.DeclareQueue(t.Context(), queue, waybill.QueueOptions{})
		must(t, err)
	}
	return &Client{Client: client, t: t, clock: clock}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("waybilltest: %v", err)
	}
}

// all goes through every page of a list.
func all[T any](t testing.TB, list func(waybill.PageOptions) (waybill.Page[T], error)) (items []T) {
	t.Helper()
	for next := (waybill.PageOptions{}); ; {
		page, err := list(next)
		must(t, err)
		if items, next.Cursor = append(items, page.Items...), page.Next; page.Next == "" {
			return items
		}
	}
}
