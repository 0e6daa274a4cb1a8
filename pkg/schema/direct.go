package schema

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"github.com/waybillhq/waybill/internal/database"
)

// Plans are always made through the caller's pool, since what counts is what that sees. Only changes go through Options.URL.

// connect opens that URL, if there is one and it is not open yet.
func (r *run) connect(ctx context.Context) error {
	if r.URL == "" || r.direct != nil {
		return nil
	}
	direct, err := database.Open(ctx, r.URL, database.SchemaConnections)
	if err != nil {
		return fmt.Errorf("schema.url: %w", err)
	}
	if err := r.checkSame(ctx, direct); err != nil {
		return errors.Join(err, direct.Close())
	}
	r.direct = direct
	return nil
}

func (r *run) checkSame(ctx context.Context, direct *database.DB) error {
	var names [2]string
	for i, db := range []*sql.DB{r.db, direct.SQL} {
		if direct.Dialect != r.dialect {
			break
		}
		if err := db.QueryRowContext(ctx, r.server.catalog().identity).Scan(&names[i]); err != nil {
			return fmt.Errorf("check schema.url: %w", err)
		}
	}
	if names[0] != names[1] || direct.Dialect != r.dialect {
		return errors.New("schema.url leads to another database than the one that Waybill uses; make both lead to one")
	}
	return nil
}

// changer is the pool for changes, and for looking at the sessions that make them.
func (r *run) changer() *sql.DB {
	if r.direct == nil {
		return r.db
	}
	return r.direct.SQL
}

func (r *run) close() {
	if r.direct != nil {
		_ = r.direct.Close() // Nothing of it is in use.
	}
}
