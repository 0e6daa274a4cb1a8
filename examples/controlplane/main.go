// Command controlplane gives each pull request a preview environment. It is a whole service on one database:
//
//   - service.go opens Waybill, which also creates and upgrades the service's own table, and declares what it needs.
//   - previews.go has the work: GitHub's webhooks in order for each pull request, a typed job and a nightly one.
//   - database.go puts sqlc's queries and Waybill's calls into one transaction.
//   - demo.go plays GitHub, and the chat service to which events are sent on.
//
// To watch it on a temporary SQLite file:
//
//	go run ./examples/controlplane
//
// Or give it a database of your own, with -driver pgx or mysql and a -dsn.
package main

import (
	"context"
	"errors"
	"flag"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
)

func main() {
	driver := flag.String("driver", "sqlite", "sqlite, pgx or mysql")
	dsn := flag.String("dsn", "", "the database, as that driver takes it; the default is a temporary SQLite file")
	flag.Parse()
	if err := run(*driver, *dsn); err != nil {
		log.Fatal(err)
	}
}

func run(driver, dsn string) error {
	if driver == "sqlite" && dsn == "" {
		folder, err := os.MkdirTemp("", "controlplane")
		if err != nil {
			return err
		}
		defer os.RemoveAll(folder)
		dsn = filepath.Join(folder, "previews.db")
	}
	if driver == "sqlite" && !strings.Contains(dsn, "?") {
		dsn += "?_journal_mode=WAL&_busy_timeout=5000&_txlock=immediate"
	}
	db, err := openDatabase(driver, dsn)
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	return errors.Join(demo(ctx, db, os.Stdout), db.Close())
}
