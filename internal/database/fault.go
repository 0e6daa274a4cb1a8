package database

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"io"
	"net"
	"slices"
	"strings"

	"github.com/go-sql-driver/mysql"
	"github.com/jackc/pgx/v5/pgconn"
	"modernc.org/sqlite"
	sqlitelib "modernc.org/sqlite/lib"
)

// Fault is what an error from a database means for the caller, whichever dialect and driver it came from.
type Fault int

const (
	// Other is no error, or one that trying again will not cure.
	Other Fault = iota

	// Contended is a transaction that lost to another, as in a deadlock. It can be run again at once.
	Contended

	// LockTimeout is a statement that gave up waiting for a lock.
	LockTimeout

	// Stale is a connection that is dead or leads to a read-only server. A new one may work.
	Stale

	// Overloaded is a server that is out of time, space, memory or connections.
	Overloaded

	// Violation is a taken key on MySQL, or any violated constraint on PostgreSQL.
	Violation

	// TooLarge is a statement over MySQL's max_allowed_packet.
	TooLarge

	// Denied is a role that lacks a right.
	Denied

	// NotInstant is a MySQL server that cannot make a change with ALGORITHM=INSTANT.
	NotInstant
)

// ErrStalled means that a connection did not answer a statement that should take no time. Its Fault is Stale.
var ErrStalled = errors.New("a connection has stalled")

// Transient reports whether the same request may succeed later.
func (f Fault) Transient() bool {
	return f == Contended || f == LockTimeout || f == Stale || f == Overloaded
}

// sqlStateError is an error from PostgreSQL, through pgx or lib/pq.
type sqlStateError interface {
	error
	SQLState() string
}

// Classify finds the Fault in err.
func Classify(err error) Fault {
	if err == nil {
		return Other
	}
	if e, ok := errors.AsType[*mysql.MySQLError](err); ok {
		return cmp.Or(vitessFault(e), mysqlFaults[e.Number])
	}
	if e, ok := errors.AsType[sqlStateError](err); ok {
		return postgresFault(e.SQLState())
	}
	if e, ok := errors.AsType[*sqlite.Error](err); ok {
		return sqliteFaults[e.Code()&0xff] // The low byte is the primary code.
	}
	switch {
	case errors.Is(err, mysql.ErrPktTooLarge):
		return TooLarge
	case errors.Is(err, context.DeadlineExceeded):
		return Overloaded
	case isBrokenConnection(err):
		return Stale
	case strings.Contains(err.Error(), "ValidateConnect failed"): // None of the URL's hosts takes writes.
		return Stale
	case strings.Contains(err.Error(), "database is locked"): // Another SQLite driver.
		return Contended
	}
	return Other
}

var brokenConnectionErrors = []error{
	io.EOF, io.ErrUnexpectedEOF, driver.ErrBadConn, sql.ErrConnDone, mysql.ErrInvalidConn, pgconn.ErrConnClosed,
	ErrStalled,
	mysql.ErrBusyBuffer, mysql.ErrPktSync, mysql.ErrPktSyncMul, // The server sent an error unasked, and hung up.
}

func isBrokenConnection(err error) bool {
	_, isNetwork := errors.AsType[*net.OpError](err)
	_, isDNS := errors.AsType[*net.DNSError](err)
	matches := func(broken error) bool { return errors.Is(err, broken) }
	return isNetwork || isDNS || slices.ContainsFunc(brokenConnectionErrors, matches)
}

var mysqlFaults = map[uint16]Fault{
	1213: Contended,
	3101: Contended, // Group Replication has rolled it back at its commit
	1205: LockTimeout,
	1047: Stale,      // a Galera node that is not in sync
	1180: Stale,      // an error during a commit, as when Galera loses its quorum
	1874: Stale,      // innodb_read_only
	2003: Stale,      // a proxy, such as MySQL Router, has no server
	2006: Stale,      // a proxy has lost its server
	2013: Stale,      // the same, during a statement
	3032: Stale,      // offline_mode, as on a member that has left its group
	3100: Stale,      // a replication hook, as on a member that is not online
	3169: Stale,      // the session was killed
	3796: Stale,      // group_replication_consistency: the member is not online,
	3797: Stale,      // cannot catch up,
	3798: Stale,      // cannot wait for earlier commits,
	3799: Stale,      // or is stopping
	9001: Stale,      // ProxySQL has no server
	1053: Stale,      // shutting down
	1290: Stale,      // read_only or super_read_only
	1792: Stale,      // read-only transaction
	1836: Stale,      // innodb_read_only, as on an Aurora reader
	3989: Stale,      // read-only schema
	4031: Stale,      // ended by wait_timeout
	1021: Overloaded, // disk full
	1040: Overloaded, // max_connections
	1041: Overloaded, // out of memory
	1114: Overloaded, // table full
	1203: Overloaded, // max_user_connections
	1226: Overloaded, // account limit
	1317: Overloaded, // statement killed
	1637: Overloaded, // too many transactions at once
	3024: Overloaded, // max_execution_time
	1062: Violation,
	1153: TooLarge,
	1044: Denied,
	1142: Denied,
	1143: Denied,
	1800: NotInstant, // before 8.0.12
	1845: NotInstant,
	1846: NotInstant,
	4092: NotInstant, // the table has had too many instant changes
	1419: Denied,     // a trigger while the binary log is on
}

// CommitRefused reports whether a COMMIT is known to have had no effect, when it or a statement that was sent with it
// has failed with a Stale error. Any other may have reached the cluster before the failure.
func CommitRefused(err error) bool {
	if e, ok := errors.AsType[sqlStateError](err); ok {
		return e.SQLState() == "25006"
	}
	e, ok := errors.AsType[*mysql.MySQLError](err)
	if !ok {
		return false
	}
	switch e.Number {
	case 1047, 1290, 1792, 1836, 1874, 3989: // The server checks these first.
		return true
	case 3100: // Other hooks run after the commit.
		return strings.Contains(e.Message, "before_commit")
	}
	return false
}

func postgresFault(state string) Fault {
	switch {
	case state == "40001", state == "40P01":
		return Contended
	case strings.HasPrefix(state, "23"):
		return Violation
	case state == "42501":
		return Denied
	case state == "55P03":
		return LockTimeout
	case state == "25006", state == "25P03": // read-only; idle too long
		return Stale
	case strings.HasPrefix(state, "08"), strings.HasPrefix(state, "57P"): // connection; stopping or starting
		return Stale
	case state == "57014", strings.HasPrefix(state, "53"), strings.HasPrefix(state, "58"): // cancelled; resources; I/O
		return Overloaded
	}
	return Other
}

var sqliteFaults = map[int]Fault{
	sqlitelib.SQLITE_BUSY:      Contended,
	sqlitelib.SQLITE_LOCKED:    Contended,
	sqlitelib.SQLITE_READONLY:  Stale,
	sqlitelib.SQLITE_IOERR:     Overloaded,
	sqlitelib.SQLITE_FULL:      Overloaded,
	sqlitelib.SQLITE_NOMEM:     Overloaded,
	sqlitelib.SQLITE_INTERRUPT: Overloaded,
}
