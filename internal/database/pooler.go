package database

import (
	"context"
	"database/sql"
	"errors"

	"github.com/jackc/pgx/v5"
)

// adaptToPooler stops using named prepared statements if there is a proxy in front of PostgreSQL, since the next
// transaction may get another server connection. A proxy makes up the process id that it gives a new client.
func adaptToPooler(ctx context.Context, config *pgx.ConnConfig) error {
	if config.DefaultQueryExecMode != pgx.QueryExecModeCacheStatement {
		return nil // The URL has chosen.
	}
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return err
	}
	defer DiscardPgx(conn)
	var pid uint32
	if err := conn.QueryRow(ctx, "SELECT pg_backend_pid()", pgx.QueryExecModeExec).Scan(&pid); err != nil {
		return err
	}
	if pid != conn.PgConn().PID() {
		config.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
	}
	return nil
}

// SharesSessions reports whether PostgreSQL is behind a pooler in transaction mode. Two clients take turns to ask which server
// process they have. A pooler that reuses its last connection gives both the same one, and any other changes its answer.
// With a pool of one, only the second can be seen.
func SharesSessions(ctx context.Context, db *sql.DB) (bool, error) {
	first, err := db.Conn(ctx)
	if err != nil {
		return false, err
	}
	defer first.Close()
	clients := []*sql.Conn{first}
	bounded, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	if second, err := db.Conn(bounded); err == nil {
		defer second.Close()
		clients = append(clients, second)
	} else if !errors.Is(err, context.DeadlineExceeded) {
		return false, err
	}

	const turns = 40 // Under other clients' traffic the answers are random, and could agree for a few.
	owners := map[int64]*sql.Conn{}
	for turn := range turns {
		client := clients[turn/2%len(clients)]
		var pid int64
		if err := client.QueryRowContext(ctx, "SELECT pg_backend_pid()").Scan(&pid); err != nil {
			return false, err
		}
		if owner := owners[pid]; owner != nil && owner != client {
			return true, nil
		}
		owners[pid] = client
	}
	return len(owners) > len(clients), nil
}
