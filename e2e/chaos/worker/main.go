// Command worker is the application in the fault suite. Its handler writes a row for each event, in the transaction
// that completes the delivery. The table has no unique index, so only Waybill keeps a row from being written twice.
package main

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"flag"
	"log"
	"log/slog"
	"math/rand/v2"
	"os"
	"strconv"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/waybillhq/waybill"
)

var (
	lease           = flag.Duration("lease", 0, "that of each delivery")
	ignoreLostLease = flag.Bool("ignore-lost-lease", false, "commit without the lease, to test the checker")
)

func main() {
	flag.Parse()
	slog.SetDefault(slog.New(slog.NewJSONHandler(os.Stderr, nil)))
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	// The driver would otherwise log each of this pool's connections that is cut.
	if err := mysql.SetLogger(&mysql.NopLogger{}); err != nil {
		return err
	}
	db, err := sql.Open(os.Getenv("DRIVER"), os.Getenv("DSN"))
	if err != nil {
		return err
	}
	var options waybill.Options
	if options.Schema.Partitions, err = strconv.Atoi(cmp.Or(os.Getenv("WAYBILL_SCHEMA_PARTITIONS"), "0")); err != nil {
		return err
	}
	client, err := waybill.Open(ctx, os.Getenv("WAYBILL_DB"), options)
	if err != nil {
		return err
	}
	slog.InfoContext(ctx, "ready")
	return client.Work(ctx, "ledger", func(ctx context.Context, d waybill.Claimed) error {
		// An application that meant to survive a stalled connection would have such a limit.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
		defer cancel()
		return book(ctx, db, client, d)
	}, waybill.WorkOptions{Lease: *lease})
}

// book goes on even if its lease is lost, as a careless handler would.
func book(ctx context.Context, db *sql.DB, client *waybill.Client, d waybill.Claimed) error {
	var body struct{ Key string }
	if err := json.Unmarshal(d.Event.Payload, &body); err != nil {
		return err
	}
	tx, err := db.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelReadCommitted})
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // It fails after a commit.
	if _, err := tx.ExecContext(ctx, os.Getenv("INSERT"), body.Key); err != nil {
		return err
	}
	time.Sleep(rand.N(200 * time.Millisecond))
	err = client.CompleteTx(ctx, waybill.SQLTx(tx), d.Lease)
	ignored := *ignoreLostLease && errors.Is(err, waybill.ErrLeaseLost)
	if err != nil && !ignored {
		return err
	}
	time.Sleep(rand.N(50 * time.Millisecond))
	return tx.Commit()
}
