package doctor

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/waybillhq/waybill/internal/base/units"
	"github.com/waybillhq/waybill/internal/database"
)

func (e *examination) checkConnection(ctx context.Context) ([]Finding, error) {
	target, err := database.ParseURL(e.url)
	if err != nil {
		return []Finding{failure(err.Error(), "correct the db setting")}, nil
	}
	// To read a file that is not in use, SQLite would create its journal. It could not remove that again, and the
	// journal would keep this user and the file's mode, and so lock Waybill out.
	if target.Dialect == database.SQLite && !isMissing(target.Path) && isMissing(target.Path+"-wal") {
		if err := mayWrite(target.Path); err != nil {
			return []Finding{unwritable(target.Path, err)}, nil
		}
	}
	if e.db, err = open(ctx, e.url); err != nil {
		return []Finding{failure(err.Error(), remedyToConnect(target, err))}, nil
	}
	e.path, e.server = target.Path, dialects[e.db.Dialect]
	if e.db.Vitess {
		e.server = vitess{}
	}
	if e.server == nil {
		return e.describeFile(ctx, target), nil
	}

	d, err := e.server.describe(ctx, e.db.SQL)
	if err != nil {
		return nil, err
	}
	r, err := e.readClock(ctx)
	if err != nil {
		return nil, err
	}
	findings := e.checkVitessLimits()
	summary := fmt.Sprintf("%s at %s answers in %s", d.version, target, r.roundTrip.Round(10*time.Microsecond))
	if d.readOnly != "" {
		findings = append(findings, failure(fmt.Sprintf("%s at %s takes no writes: %s", d.version, target, d.readOnly),
			"point the db setting at the primary, or make this database writable"))
	}
	if r.roundTrip > e.limits.roundTrip {
		findings = append(findings, warning(summary+", and each webhook and each claim takes several such round trips",
			"run Waybill nearer to the database, and look at the load of both"))
	}
	if d.packet > 0 && d.packet <= e.payload {
		findings = append(findings, warning(
			fmt.Sprintf("max_allowed_packet is %s, and no payload of that size or more can be stored", d.packet),
			fmt.Sprintf("raise it with `SET PERSIST max_allowed_packet = %d`, or keep ingest.max_body and "+
				"outbox.max_payload below it", max(2*e.payload, 64*units.MiB))))
	}
	return orOK(findings, "%s", summary), nil
}

// open leaves a SQLite file as it is. A server gets two connections, which is what it takes to notice a pooler.
func open(ctx context.Context, url string) (*database.DB, error) {
	if target, err := database.ParseURL(url); err == nil && target.Dialect == database.SQLite {
		return database.OpenToRead(ctx, url)
	}
	return database.Open(ctx, url, 2)
}

func remedyToConnect(target database.URL, err error) string {
	switch {
	case target.Dialect == database.SQLite:
		return "check that the db setting names a SQLite file, and that this user may read and write it and its folder"
	case database.Classify(err).Transient() && strings.Contains(err.Error(), ".primary: "):
		return "the vtgate answers, and the shard that it names does not; bring that shard's primary back"
	case database.Classify(err).Transient():
		return "check that the server is up and has connections to spare, and that the db setting has its host and port"
	}
	return "check the user, password, database and TLS options in the db setting"
}

func (e *examination) describeFile(ctx context.Context, target database.URL) []Finding {
	if isMissing(e.path) {
		return []Finding{warning(fmt.Sprintf("%s does not exist yet, so it is checked as an empty database", target),
			"run waybill serve, which creates it, or name another database with --db")}
	}
	var version string
	// Only reading a table shows whether the file is a database at all.
	const query = "SELECT sqlite_version(), count(*) FROM sqlite_schema"
	if err := e.db.SQL.QueryRowContext(ctx, query).Scan(&version, new(int)); err != nil {
		err = errors.Join(err, e.db.Close())
		e.db = nil
		return []Finding{failure(fmt.Sprintf("read %s: %v", target, err), remedyToConnect(target, err))}
	}
	return ok("SQLite %s reads %s", version, target)
}
