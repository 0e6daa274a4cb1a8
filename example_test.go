package waybill_test

import (
	"context"
	"database/sql"
	"fmt"
	"log"
	"net/http"
	"os"
	"os/signal"
	"path/filepath"
	"time"

	"github.com/waybillhq/waybill"
)

// Receive GitHub's webhooks in your own server, and work on them.
func Example() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()

	client, err := waybill.Open(ctx, os.Getenv("DATABASE_URL"), waybill.Options{SecretKey: os.Getenv("SECRET_KEY")})
	check(err)
	defer client.Close()
	_, err = client.PutSource(ctx, "github", waybill.SourceOptions{Provider: "github", Secret: os.Getenv("GITHUB_SECRET")})
	check(err)

	mux := http.NewServeMux()
	mux.Handle("POST /hooks/{source}", client.IngestHandler(waybill.IngestOptions{}))
	server := &http.Server{Addr: "127.0.0.1:8080", Handler: mux, ReadHeaderTimeout: 10 * time.Second}
	go func() { check(server.ListenAndServe()) }()
	go func() { check(client.Run(ctx)) }()

	check(client.Work(ctx, "github", func(_ context.Context, d waybill.Claimed) error {
		fmt.Println(d.Event.Type, len(d.Event.Payload))
		return nil
	}, waybill.WorkOptions{}))
}

// A job is enqueued with the change that calls for it, and completed with the change that it makes.
func Example_transactions() {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	folder, err := os.MkdirTemp("", "example")
	check(err)
	defer os.RemoveAll(folder)
	db, err := sql.Open("sqlite", filepath.Join(folder, "shop.db")+"?_journal_mode=WAL&_busy_timeout=5000&_txlock=immediate")
	check(err)
	defer db.Close()
	_, err = db.ExecContext(ctx, "CREATE TABLE orders (id text, billed integer)")
	check(err)

	client, err := waybill.Open(ctx, db, waybill.Options{})
	check(err)
	defer client.Close()
	_, err = client.DeclareQueue(ctx, "billing", waybill.QueueOptions{})
	check(err)

	check(inTransaction(ctx, db, func(tx *sql.Tx) error {
		if _, err := tx.ExecContext(ctx, "INSERT INTO orders VALUES ('A7', 0)"); err != nil {
			return err
		}
		_, err := client.EnqueueTx(ctx, waybill.SQLTx(tx), "billing", waybill.NewEvent{Key: "A7", Subject: "A7"})
		return err
	}))

	check(client.Work(ctx, "billing", func(ctx context.Context, d waybill.Claimed) error {
		defer stop() // The example needs only one job.
		return inTransaction(ctx, db, func(tx *sql.Tx) error {
			if _, err := tx.ExecContext(ctx, "UPDATE orders SET billed = billed + 1 WHERE id = ?", d.Event.Subject); err != nil {
				return err
			}
			return client.CompleteTx(ctx, waybill.SQLTx(tx), d.Lease)
		})
	}, waybill.WorkOptions{}))

	var billed int
	check(db.QueryRowContext(context.Background(), "SELECT billed FROM orders").Scan(&billed))
	fmt.Println("times billed:", billed)
	// Output: times billed: 1
}

func inTransaction(ctx context.Context, db *sql.DB, fn func(*sql.Tx) error) error {
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // After a commit there is nothing to roll back.
	if err := fn(tx); err != nil {
		return err
	}
	return tx.Commit()
}

func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}
