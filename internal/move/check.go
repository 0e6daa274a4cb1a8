package move

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"

	"github.com/waybillhq/waybill/internal/base/terminal"
	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/database/fence"
	"github.com/waybillhq/waybill/internal/database/partition"
	"github.com/waybillhq/waybill/internal/track"
	"github.com/waybillhq/waybill/pkg/schema"
)

// isSpread is true of the row q of waybill_queues if it is a source that is spread.
const isSpread = "JSON_EXTRACT(CONVERT(q.fan_out USING utf8mb4), '$.spread') = true"

// spreadSources selects their names. As in the store, a name goes by its latest queue, even if that has been deleted.
const spreadSources = "SELECT name FROM waybill_queues q WHERE " + isSpread +
	" AND id = (SELECT max(id) FROM waybill_queues WHERE name = q.name)"

// Check fails with all that stands in the way of a move, and warns of what it would weaken. It changes nothing, and Waybill may
// be running.
func Check(ctx context.Context, db *database.DB, options Options) (warnings []string, _ error) {
	if err := checkPossible(ctx, db, partition.Count(options.Partitions)); err != nil {
		return nil, err
	}
	return findWarnings(ctx, db.SQL, options.SecretKeys)
}

func checkPossible(ctx context.Context, db *database.DB, n partition.Count) error {
	if err := n.Check(); err != nil {
		return err
	}
	begun, err := partitionsBegun(ctx, db)
	switch {
	case err != nil:
		return err
	case begun == 0:
		err = checkFresh(ctx, db.SQL)
	case begun != int64(n):
		err = fmt.Errorf("a move into %d partitions has begun; go on with that number, or first run: %s", begun, UndoCommand)
	default:
		err = checkVersion(ctx, db.SQL)
	}
	if err != nil {
		return err
	}
	return checkContents(ctx, db)
}

// partitionsBegun returns 0 for a database that is open.
func partitionsBegun(ctx context.Context, db *database.DB) (int64, error) {
	if db.Dialect != database.MySQL || db.Vitess {
		return 0, errors.New("only a MySQL database can be sorted into partitions; db must lead straight to its primary, " +
			"and not to a vtgate")
	}
	found, err := tablesLike(ctx, db.SQL, "^waybill_meta$")
	if err != nil {
		return 0, err
	}
	if len(found) == 0 {
		return 0, errors.New("the database has no table waybill_meta; db must be the single database that Waybill has run on")
	}
	return oldMeta(ctx, db.SQL, movingRow)
}

func checkFresh(ctx context.Context, db *sql.DB) error {
	report, err := schema.Plan(ctx, db, schema.Options{})
	switch {
	case err != nil:
		return err
	case !report.Current():
		return errors.New("the schema is not current; waybill schema plan says what it needs")
	case report.Fence != "":
		return errors.New("older binaries may still run, and would not notice the move; first run: " + fence.Command)
	}
	if err := checkVersion(ctx, db); err != nil {
		return err
	}
	left, err := madeTables(ctx, db)
	if err == nil && len(left) > 0 {
		err = fmt.Errorf("the database is open, and has tables of another move, whose rows may be out of date; drop %s",
			terminal.FirstFew(left, 3))
	}
	return err
}

// checkVersion keeps a column or a table that this binary does not know from being left behind.
func checkVersion(ctx context.Context, db *sql.DB) error {
	version, err := oldMeta(ctx, db, fence.VersionRow)
	if err == nil && version != fence.Version {
		err = fmt.Errorf("the database has schema version %d, and this binary %d; use a binary of the database's version",
			version, fence.Version)
	}
	return err
}

// refusals each select the names of what partitions cannot take.
var refusals = []struct{ query, problem string }{
	{
		`SELECT name FROM waybill_queues q WHERE live_name IS NOT NULL AND (max_in_flight IS NOT NULL OR rate_limit IS NOT NULL)
			AND (kind <> 'source' AND tenant = '' OR ` + isSpread + ") ORDER BY name",
		"the queue %s would have work in every partition, where its rate_limit or max_in_flight cannot hold; remove that limit",
	},
	{
		// How far it has got is a place in one log, and what it has found so far cannot be told apart by partition.
		"SELECT concat('era_', id) FROM waybill_erasures WHERE finished_at = 0 ORDER BY id",
		"an erasure has not finished; run: waybill erase --resume %s",
	},
}

func checkContents(ctx context.Context, db *database.DB) error {
	tracked, err := track.Inspect(ctx, db, "")
	if err != nil {
		return err
	}
	var problems []string
	for _, status := range tracked {
		problems = append(problems, fmt.Sprintf("the table %q is tracked, and Vitess has no triggers; "+
			"have the application emit its events, and run waybill track --remove on it", status.Table))
	}
	for _, refusal := range refusals {
		names, err := column[string](ctx, db.SQL, refusal.query)
		if err != nil {
			return err
		}
		for _, name := range names {
			problems = append(problems, fmt.Sprintf(refusal.problem, name))
		}
	}
	next, err := nextDeliveryID(ctx, db.SQL)
	if _, fits := partition.Count(1).OfID(next); !fits {
		problems = append(problems, fmt.Sprintf("the deliveries' ids have reached %d, which is more than a partition has", next))
	}
	if err != nil || len(problems) == 0 {
		return err
	}
	return errors.New("the database cannot move to partitions as it is:\n- " + strings.Join(problems, "\n- "))
}

func findWarnings(ctx context.Context, db *sql.DB, secretKeys []string) (warnings []string, _ error) {
	encryption, err := oldMeta(ctx, db, encryptionRow)
	if err != nil {
		return nil, err
	}
	if encryption != 0 && len(secretKeys) == 0 {
		warnings = append(warnings, "payloads are encrypted, so the move may stop at a notice that it must read; set secret_key")
	}
	erased, err := column[string](ctx, db, `
		SELECT DISTINCT source FROM waybill_events
		WHERE EXISTS (SELECT 1 FROM waybill_erasures) AND source IN (`+spreadSources+`)
			AND position IS NULL AND erased_at IS NOT NULL AND tenant = ''`)
	for _, source := range erased {
		warnings = append(warnings, fmt.Sprintf("the spread source %s has erased events, which have lost the labels that say "+
			"where they belong; a repeat of one may be stored as new", source))
	}
	return warnings, err
}
