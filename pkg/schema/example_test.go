package schema_test

import (
	"context"
	"database/sql"
	"fmt"
	"log"
	"log/slog"
	"testing/fstest"

	"github.com/waybillhq/waybill/pkg/schema"
)

func ExampleEnsureSchema_ownTables() {
	// A program would embed the folder: //go:embed schema
	tables := fstest.MapFS{"schema/sqlite/users.sql": {Data: []byte(`
		CREATE TABLE users (id integer PRIMARY KEY, email text NOT NULL);
		CREATE UNIQUE INDEX users_email ON users (lower(email));`)}}

	db, err := sql.Open("sqlite", ":memory:")
	if err != nil {
		log.Fatal(err)
	}
	db.SetMaxOpenConns(1) // Each connection would have a memory of its own.

	options := schema.Options{Tables: tables, Logger: slog.New(slog.DiscardHandler)}
	report, err := schema.EnsureSchema(context.Background(), db, options)
	fmt.Println(report.Current(), err, db.Close())
	// Output: true <nil> <nil>
}
