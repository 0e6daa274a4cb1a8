package database

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-sql-driver/mysql"

	"github.com/waybillhq/waybill/internal/database/partition"
)

// isVitess goes by the version's comment, since a vtgate can be told to give any version.
func isVitess(ctx context.Context, db *sql.DB) (bool, error) {
	var comment string
	if err := db.QueryRowContext(ctx, "SELECT @@version_comment").Scan(&comment); err != nil {
		return false, fmt.Errorf("ask the server for its version: %w", err)
	}
	return strings.HasPrefix(comment, "Version: ") && strings.Contains(comment, "Git revision"), nil
}

// checkEscapes refuses a session in which the driver and the vtgate would disagree about backslashes, and so alter values.
func checkEscapes(ctx context.Context, db *sql.DB) error {
	var mode string
	if err := db.QueryRowContext(ctx, "SELECT @@sql_mode").Scan(&mode); err != nil {
		return fmt.Errorf("ask Vitess for its sql_mode: %w", err)
	}
	if strings.Contains(mode, "NO_BACKSLASH_ESCAPES") {
		return errors.New("on Vitess the sql_mode must not have NO_BACKSLASH_ESCAPES, under which values are altered")
	}
	return nil
}

// findKeyspace refuses a session that is aimed at one shard or at replicas.
func findKeyspace(ctx context.Context, db *sql.DB) (string, error) {
	var keyspace sql.NullString
	if err := db.QueryRowContext(ctx, "SELECT DATABASE()").Scan(&keyspace); err != nil {
		return "", fmt.Errorf("ask Vitess for the keyspace: %w", err)
	}
	name := strings.TrimSuffix(keyspace.String, "@primary")
	if name == "" || strings.ContainsAny(name, ":/[@") {
		return "", fmt.Errorf("on Vitess the database must be a keyspace's name, with no shard or type of tablet; it is %q", name)
	}
	return name, nil
}

// Shards returns the names of those that serve a keyspace, such as "-80" and "80-".
func Shards(ctx context.Context, db Querier, keyspace string) (shards []string, _ error) {
	all, err := QueryAll(ctx, db, func(shard *string) []any { return []any{shard} }, "SHOW VITESS_SHARDS")
	if err != nil {
		return nil, fmt.Errorf("ask Vitess for its shards: %w", err)
	}
	for _, shard := range all {
		if name, found := strings.CutPrefix(shard, keyspace+"/"); found {
			shards = append(shards, name)
		}
	}
	return shards, nil
}

// CheckShards returns why a server cannot hold so many partitions or, if n is 0, why it needs some. Without them, a unique
// key would hold only within a shard, and a claim would lock rows in each.
func CheckShards(ctx context.Context, db *sql.DB, s Server, n partition.Count) error {
	if !s.Vitess && n != 0 {
		return errors.New("schema.partitions is only for a sharded Vitess keyspace, and this database is not behind a vtgate")
	} else if !s.Vitess {
		return nil
	}
	shards, err := Shards(ctx, db, s.Keyspace)
	switch {
	case err != nil:
		return err
	case n != 0:
		return n.CheckShards(shards)
	case len(shards) > 1:
		return fmt.Errorf("the Vitess keyspace %s has %d shards; set schema.partitions to its number of partitions, "+
			"or choose one if Waybill is new there", s.Keyspace, len(shards))
	}
	return nil
}

// vitessOutages are what a vtgate says, under the number of an unknown error, when it cannot reach a primary.
var vitessOutages = []string{
	"no healthy tablet", "primary is not serving", "code = Unavailable", "operation not allowed in state", "wrong tablet type",
	"current keyspace is being resharded", "is either down or nonexistent", "buffer full", "inconsistent state detected",
	"disallowed due to rule", // MoveTables is switching its traffic.
}

// vitessFault is Other unless the error is one of a vtgate's whose number says too little.
func vitessFault(e *mysql.MySQLError) Fault {
	const unknownError, outOfSomething, internalError = 1105, 1203, 1815
	cause, _, _ := strings.Cut(e.Message, "Sql: ") // The statement and its values follow.
	says := func(text string) bool { return strings.Contains(cause, text) }
	switch {
	case e.Number == unknownError && slices.ContainsFunc(vitessOutages, says):
		return Stale
	case e.Number == internalError && says("unexpected 'autocommitted' state"):
		return Stale // A lone write has met a Reshard's switch of traffic, and is not committed.
	case e.Number == outOfSomething && says("message larger than max"):
		return TooLarge
	}
	return Other
}
