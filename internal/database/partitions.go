package database

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/go-sql-driver/mysql"

	"github.com/waybillhq/waybill/internal/base/check"
	"github.com/waybillhq/waybill/internal/database/partition"
)

// Partition is the part of a sharded keyspace at which a pool's sessions are aimed.
type Partition struct {
	partition.Number
	Of partition.Count

	// Target is the name of the sessions' database.
	Target string

	renamer *strings.Replacer
}

// Rename turns one of Waybill's statements into the partition's, for a session that is aimed at it.
func (p *Partition) Rename(statement string) string {
	return p.renamer.Replace(statement)
}

var (
	listOfInsert = regexp.MustCompile(`INTO waybill_\w+ \(`)
	rowOfInsert  = regexp.MustCompile(`(VALUES\s+|\), ?)\(`)
)

// Route is Rename for the application's session, which is not aimed. USE could not be undone if its context ended meanwhile,
// and its pool would get back a connection that puts every row on one shard. So the VSchema pins each table to its keyspace id
// and, since Vitess does not go by that for an INSERT, each new row is given it.
func (p *Partition) Route(statement string) string {
	return p.Rename(p.withKeyspaceID(statement))
}

// IntoKeyspaceOutbox makes an emit's INSERT one for the outbox of the whole keyspace, for a session that is aimed.
func (p *Partition) IntoKeyspaceOutbox(insert string) string {
	return strings.Replace(p.withKeyspaceID(insert), "waybill_outbox", partition.Outbox, 1)
}

// withKeyspaceID changes only an INSERT.
func (p *Partition) withKeyspaceID(statement string) string {
	if !listOfInsert.MatchString(statement) {
		return statement
	}
	statement = listOfInsert.ReplaceAllString(statement, "${0}keyspace_id, ")
	return rowOfInsert.ReplaceAllString(statement, "${0}x'"+p.Of.KeyspaceID(p.Number)+"', ")
}

// CheckSingleShard returns an error unless Vitess would refuse a second shard in the application's transaction.
func CheckSingleShard(ctx context.Context, tx *sql.Tx) error {
	var mode string
	if err := tx.QueryRowContext(ctx, "SELECT @@transaction_mode").Scan(&mode); err != nil {
		return fmt.Errorf("ask Vitess for the transaction's mode: %w", err)
	}
	if !strings.EqualFold(mode, "single") {
		return check.Errorf(check.ErrInvalid, "on a sharded keyspace the transaction must have transaction_mode='single', "+
			"so that it commits whole or not at all; add transaction_mode=%%27single%%27 to your DSN")
	}
	return nil
}

// IsSecondShard reports whether Vitess has rolled a transaction back because it went to a second shard.
func IsSecondShard(err error) bool {
	refusal, isMySQL := errors.AsType[*mysql.MySQLError](err)
	return isMySQL && strings.HasPrefix(refusal.Message, "multi-db transaction attempted")
}

// AssumeKeyspace is Open for a URL that is known to lead to a keyspace. It asks nothing, since a vtgate sends the questions of
// a session that is not aimed to any shard, and one may be down.
func AssumeKeyspace(ctx context.Context, rawURL string, connections int) (*DB, error) {
	target, err := ParseURL(rawURL)
	if err != nil {
		return nil, err
	}
	if target.Dialect != MySQL {
		return nil, errors.New("a keyspace's URL must be one for MySQL")
	}
	target.beforeLogin, _ = ctx.Value(loginKey{}).(LoginFunc)
	pool, err := openMySQL(target, connections)
	server := Server{Dialect: MySQL, Vitess: true, Keyspace: strings.TrimSuffix(target.mysql.DBName, "@primary")}
	return &DB{Server: server, SQL: pool, MultiStatements: target.mysql.MultiStatements, connections: connections}, err
}

// OpenPartitions returns a pool for each partition of db's keyspace, which has yet to connect. With a pool to itself, a
// partition whose shard is down cannot take the others' connections. Closing db closes them.
func (db *DB) OpenPartitions(ctx context.Context, rawURL string, n partition.Count) ([]*DB, error) {
	target, err := ParseURL(rawURL)
	if err != nil {
		return nil, err
	}
	if !db.Vitess {
		return nil, errors.New("partitions are only for a sharded Vitess keyspace, and this database is not behind a vtgate")
	}
	target.beforeLogin, _ = ctx.Value(loginKey{}).(LoginFunc)
	for p := range partition.Number(n) {
		aimed := target
		aimed.mysql = target.MySQL()
		aimed.mysql.DBName = n.Target(db.Keyspace, p)
		pool, err := openMySQL(aimed, db.connections)
		if err != nil {
			return nil, fmt.Errorf("open partition %d of %s: %w", p, target, target.explain(err))
		}
		db.partitions = append(db.partitions, &DB{
			Server: db.Server, SQL: pool, MultiStatements: db.MultiStatements, connections: db.connections,
			Partition: &Partition{Number: p, Of: n, Target: aimed.mysql.DBName, renamer: p.Renamer()},
		})
	}
	return db.partitions, nil
}
