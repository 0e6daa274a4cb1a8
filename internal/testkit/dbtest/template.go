package dbtest

import (
	"context"
	"errors"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill/internal/database"
)

// Template gives tests databases that have Waybill's tables already, since to make those costs more than most tests do.
//
// On SQLite each is a copy of one file. On a server it is that of an earlier test, emptied, if that test passed and changed
// nothing but rows. Only a package that calls [Main] reuses any, because somebody has to drop them in the end.
type Template struct {
	install func(context.Context, *DB) error

	mu         sync.Mutex
	sqliteFile []byte
	spares     map[database.Dialect][]*reusable
}

var (
	// templates are all that there are, for Main to drop their spares.
	templates []*Template

	mainIsRunning bool
)

// NewTemplate is for a package's variable. install makes the tables, and must close its connections.
func NewTemplate(install func(context.Context, *DB) error) *Template {
	template := &Template{install: install, spares: map[database.Dialect][]*reusable{}}
	templates = append(templates, template)
	return template
}

// Each is [Each] with the tables in place.
func (p *Template) Each(t *testing.T, test func(*testing.T, *DB)) {
	t.Helper()
	p.On(t, Dialects, test)
}

// On is [On] with the tables in place.
func (p *Template) On(t *testing.T, dialects []database.Dialect, test func(*testing.T, *DB)) {
	t.Helper()
	on(t, dialects, p.New, test)
}

// New is [New] with the tables in place.
func (p *Template) New(t *testing.T, dialect database.Dialect) *DB {
	t.Helper()
	skipUnlessTested(t, dialect)
	switch {
	case dialect == database.SQLite:
		db := New(t, dialect)
		require.NoError(t, p.copyFile(t.Context(), db))
		return db
	case !mainIsRunning:
		db := New(t, dialect)
		require.NoError(t, p.install(t.Context(), db))
		return db
	}
	r, err := p.take(t.Context(), dialect)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, p.giveBack(context.WithoutCancel(t.Context()), r, t.Failed())) })
	return r.DB
}

func (p *Template) copyFile(ctx context.Context, db *DB) (err error) {
	path := strings.TrimPrefix(db.URL, "sqlite:")
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.sqliteFile != nil {
		return os.WriteFile(path, p.sqliteFile, 0o600)
	}
	if err := p.install(ctx, db); err != nil {
		return err
	}
	p.sqliteFile, err = os.ReadFile(path) // The last connection to close has moved the journal into it.
	return err
}

func (p *Template) take(ctx context.Context, dialect database.Dialect) (*reusable, error) {
	if r := p.takeSpare(dialect); r != nil {
		return r, r.reopen()
	}
	db, err := Create(ctx, dialect)
	if err != nil {
		return nil, err
	}
	r := &reusable{DB: db}
	if err = p.install(ctx, db); err == nil {
		err = r.remember(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, db.Drop(ctx))
	}
	return r, nil
}

func (p *Template) takeSpare(dialect database.Dialect) *reusable {
	p.mu.Lock()
	defer p.mu.Unlock()
	spares := p.spares[dialect]
	if len(spares) == 0 {
		return nil
	}
	p.spares[dialect] = spares[1:]
	return spares[0]
}

// giveBack drops a database that cannot be reset, whatever the reason: the next test then makes a new one.
func (p *Template) giveBack(ctx context.Context, r *reusable, testFailed bool) error {
	if err := r.SQL.Close(); err != nil || testFailed || r.reset(ctx) != nil {
		return errors.Join(err, r.Drop(ctx))
	}
	err := r.Admin.Close()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.spares[r.Dialect] = append(p.spares[r.Dialect], r)
	return err
}

func (p *Template) dropSpares(ctx context.Context) (err error) {
	for _, dialect := range Dialects {
		for r := p.takeSpare(dialect); r != nil; r = p.takeSpare(dialect) {
			if err := r.reopen(); err != nil {
				return err
			}
			err = errors.Join(err, r.Drop(ctx))
		}
	}
	return err
}
