package database

import (
	"context"
	"database/sql"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Dialect names a kind of server. It is also the name of that server's folder of SQL files.
type Dialect string

// The supported dialects.
const (
	MySQL    Dialect = "mysql"
	Postgres Dialect = "postgres"
	SQLite   Dialect = "sqlite"
)

// Server is what is behind a pool.
type Server struct {
	Dialect Dialect

	// Vitess is true of a vtgate, whose dialect is MySQL. Keyspace is then the database's name.
	Vitess   bool
	Keyspace string
}

// Identify asks the server what it is, and refuses one that Waybill does not support. Asking works through any driver
// and any wrapper around one.
func Identify(ctx context.Context, db *sql.DB) (s Server, err error) {
	if s.Dialect, err = identifyDialect(ctx, db); err != nil || s.Dialect != MySQL {
		return s, err
	}
	if s.Vitess, err = isVitess(ctx, db); err != nil || !s.Vitess {
		return s, err
	}
	if err := checkEscapes(ctx, db); err != nil {
		return s, err
	}
	s.Keyspace, err = findKeyspace(ctx, db)
	return s, err
}

func identifyDialect(ctx context.Context, db *sql.DB) (Dialect, error) {
	if err := db.PingContext(ctx); err != nil {
		return "", err
	}
	var banner string
	if err := db.QueryRowContext(ctx, "SELECT version()").Scan(&banner); err != nil {
		if db.QueryRowContext(ctx, "SELECT 'SQLite ' || sqlite_version()").Scan(&banner) != nil {
			return "", fmt.Errorf("ask the server for its version: %w", err)
		}
	}
	dialect, err := recognise(banner)
	if err != nil || dialect != Postgres {
		return dialect, err
	}
	var encoding string
	if err := db.QueryRowContext(ctx, "SHOW server_encoding").Scan(&encoding); err != nil {
		return "", fmt.Errorf("ask the server for its encoding: %w", err)
	}
	if encoding != "UTF8" && encoding != "SQL_ASCII" {
		return "", fmt.Errorf("the database's encoding is %s, which cannot hold all text; "+
			"use one created with ENCODING 'UTF8'", encoding)
	}
	return Postgres, nil
}

const supported = "Waybill needs MySQL 8.0.1 or later, PostgreSQL 14 or later, or SQLite 3.35 or later"

var (
	versionPattern = regexp.MustCompile(`\d+(\.\d+)*`)

	// These speak the protocol of a supported server, but lock differently.
	lookalikes = []string{"MariaDB", "TiDB", "CockroachDB"}
)

// recognise finds the dialect in the answer to SELECT version(), and refuses a server that is not supported.
func recognise(banner string) (Dialect, error) {
	// Old MariaDB servers and some proxies put a false version in front.
	version := versionPattern.FindString(strings.TrimPrefix(banner, "5.5.5-"))
	for _, name := range lookalikes {
		if strings.Contains(banner, name) {
			return "", fmt.Errorf("the server is %s %s, which is not supported: %s", name, version, supported)
		}
	}
	dialect, name, oldest := MySQL, "MySQL", []int{8, 0, 1} // The first with SKIP LOCKED.
	switch {
	case strings.HasPrefix(banner, "PostgreSQL"):
		dialect, name, oldest = Postgres, "PostgreSQL", []int{14}
	case strings.HasPrefix(banner, "SQLite"):
		dialect, name, oldest = SQLite, "SQLite", []int{3, 35}
	case version == "" || !strings.HasPrefix(banner, version):
		return "", fmt.Errorf("the server calls itself %q, which is not supported: %s", banner, supported)
	}
	var parts []int
	for part := range strings.SplitSeq(version, ".") {
		n, _ := strconv.Atoi(part) // The pattern admits only digits.
		parts = append(parts, n)
	}
	if slices.Compare(parts, oldest) < 0 {
		return "", fmt.Errorf("the server is %s %s, which is too old: %s", name, version, supported)
	}
	return dialect, nil
}
