package doctor

import (
	"context"
	"errors"
	"fmt"

	"github.com/waybillhq/waybill/internal/database"
)

func (e *examination) checkPooler(ctx context.Context) ([]Finding, error) {
	changer, err := e.changer(ctx)
	if err != nil {
		return []Finding{failure(err.Error(), "make schema.url a direct URL of the database that the db setting names, or leave it out")}, nil
	}
	if e.db.Dialect != database.Postgres {
		return ok("poolers are looked for on PostgreSQL only"), nil
	}
	pooled, err := database.SharesSessions(ctx, e.db.SQL)
	if err != nil {
		return nil, err
	}
	changerPooled, setting := pooled, "db"
	if changer != e.db {
		setting = "schema.url"
		if changerPooled, err = database.SharesSessions(ctx, changer.SQL); err != nil {
			return nil, err
		}
	}
	const throughPooler = "%s leads through a pooler in transaction mode"
	switch {
	case !pooled && !changerPooled:
		return ok("each connection has a session of its own"), nil
	case !changerPooled:
		return ok(throughPooler+", and schema.url leads past it", "db"), nil
	case e.options.VerifyOnly || e.options.ManualIndexes:
		return ok(throughPooler+", which only waybill schema apply must avoid", setting), nil
	}
	return []Finding{warning(fmt.Sprintf(throughPooler+", so no replica can build the index of a large table", setting),
		"set schema.url to a direct URL of the same database")}, nil
}

// changer returns the pool through which the schema would be changed.
func (e *examination) changer(ctx context.Context) (*database.DB, error) {
	if e.options.URL == "" {
		return e.db, nil
	}
	if e.direct == nil {
		direct, err := open(ctx, e.options.URL)
		if err != nil {
			return nil, fmt.Errorf("schema.url: %w", err)
		}
		e.direct = direct
	}
	query := "SELECT file FROM pragma_database_list WHERE name = 'main'"
	if e.server != nil {
		query = e.server.identity()
	}
	var ours, theirs string
	if e.direct.Dialect == e.db.Dialect {
		err := errors.Join(e.db.SQL.QueryRowContext(ctx, query).Scan(&ours), e.direct.SQL.QueryRowContext(ctx, query).Scan(&theirs))
		if err != nil {
			return nil, fmt.Errorf("check schema.url: %w", err)
		}
	}
	if ours != theirs || e.direct.Dialect != e.db.Dialect {
		return nil, errors.New("schema.url leads to another database than the one that Waybill uses")
	}
	return e.direct, nil
}
