// Package doctor looks for what would stop Waybill or slow it down, and says what to do about it.
//
// It leaves nothing behind, each check has a time limit, and no finding contains a password or an application's statement.
// What a role may not see is reported as skipped, and not as a fault.
package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/base/terminal"
	"github.com/waybillhq/waybill/internal/base/units"
	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/secret"
	"github.com/waybillhq/waybill/pkg/schema"
	"github.com/waybillhq/waybill/pkg/storage"
)

// Level says how much a finding matters.
type Level string

// The levels.
const (
	OK      Level = "ok"
	Warning Level = "warning" // Waybill works, but somebody should look.
	Failure Level = "failure" // Something does not work, or will not at the next start.
	Skipped Level = "skipped" // The check could not be made, or not in full.
)

// Finding is one result of a check. Each that is not OK has a remedy.
type Finding struct {
	Check  string `json:"check"`
	Level  Level  `json:"level"`
	Detail string `json:"detail"`
	Remedy string `json:"remedy,omitempty"`
}

// limits are where a check begins to complain.
type limits struct {
	checkTime         time.Duration
	roundTrip         time.Duration
	skew, failingSkew time.Duration
	transaction       time.Duration
	journal           units.Size
	fileToRead        units.Size
}

var defaultLimits = limits{
	checkTime:   10 * time.Second,
	roundTrip:   50 * time.Millisecond,
	skew:        time.Second,
	failingSkew: 5 * time.Minute, // What Standard Webhooks allows a signature's timestamp.
	transaction: time.Minute,
	journal:     256 * units.MiB,
	fileToRead:  128 * units.MiB,
}

// examination is one call of Examine.
type examination struct {
	url       string
	options   schema.Options
	retention storage.Retention
	keys      secret.Ring
	limits    limits
	now       func() time.Time

	// payload is the largest that the settings admit.
	payload units.Size

	// These are set once there is a connection. server is nil on SQLite, and path is empty on the others.
	db     *database.DB
	server server
	path   string

	// keyspace is set if there are partitions. An examination of one of them has its pool as db.
	keyspace *keyspace

	// These are kept for the checks that share them.
	direct    *database.DB
	report    *schema.Report
	planErr   error
	rehearsal *rehearsal
}

// Examine runs every check, beginning with the connection. Each gives one finding or more.
func Examine(ctx context.Context, url string, options waybill.Options) []Finding {
	e := &examination{
		url: url, options: options.Schema, retention: options.Retention, limits: defaultLimits, now: time.Now,
		payload: units.Size(max(cmp.Or(options.MaxPayload, storage.DefaultMaxPayload), options.MaxOutboxPayload)),
	}
	if options.SecretKey != "" { // A key that does not parse opens nothing, which the check of the secrets reports.
		e.keys, _ = secret.ParseRing(append([]string{options.SecretKey}, options.ExtraSecretKeys...))
	}
	e.limits.checkTime *= time.Duration(max(1, options.Schema.Partitions/partitionsInTime))
	return e.run(ctx)
}

// check returns what it has found even if it also returns an error.
type check func(context.Context) ([]Finding, error)

func (e *examination) run(ctx context.Context) []Finding {
	defer e.close()
	return slices.Concat(
		e.runCheck(ctx, "connection", e.checkConnection),
		e.runCheck(ctx, "rights", e.checkRights),
		e.runShardsCheck(ctx),
		e.runCheck(ctx, "schema", e.checkSchema),
		e.onEachShard(ctx, "settings", (*examination).checkSettings),
		e.onEachShard(ctx, "durability", (*examination).checkDurability),
		e.inEachPartition(ctx, "tables", (*examination).checkTables),
		e.inEachPartition(ctx, "ids", withOwnStore((*examination).checkIDs)),
		e.inEachPartition(ctx, "log", withOwnStore((*examination).checkLog)),
		e.inEachPartition(ctx, "writes", withOwnStore((*examination).checkWrites)),
		e.onEachShard(ctx, "clock", (*examination).checkClock),
		e.runCheck(ctx, "pooler", e.checkPooler),
		e.runCheck(ctx, "transactions", e.checkTransactions),
		e.runCheck(ctx, "tracking", e.checkTracking),
		e.runCheck(ctx, "secrets", e.withStore(e.checkSecrets)),
		e.runCheck(ctx, "consumers", e.withStore(checkConsumers)),
		e.runCheck(ctx, "schedules", e.withStore(checkSchedules)),
		e.runCheck(ctx, "queues", e.withStore(e.checkAbandoned)),
		e.runCheck(ctx, "reaper", e.withStore(e.checkReaper)),
	)
}

// runCheck gives a check its time limit, and turns its error into a finding.
func (e *examination) runCheck(ctx context.Context, name string, run check) []Finding {
	if e.db == nil && name != "connection" {
		const detail, remedy = "there is no connection", "put the connection right first"
		return []Finding{{Check: name, Level: Skipped, Detail: detail, Remedy: remedy}}
	}
	ctx, cancel := context.WithTimeout(ctx, e.limits.checkTime)
	defer cancel()
	findings, err := run(ctx)
	switch {
	case database.Classify(err) == database.Denied:
		findings = append(findings, skipped("this role may not look: "+err.Error(),
			"grant it that right, or run this as a role that has it"))
	case errors.Is(err, context.DeadlineExceeded):
		detail := fmt.Sprintf("the database did not answer within %s", units.Duration(e.limits.checkTime))
		findings = append(findings, failure(detail,
			"look for a session that has locked one of Waybill's tables, and at the server's load"))
	case err != nil:
		findings = append(findings, failure(err.Error(), "put that right, and run this again"))
	}
	for i := range findings {
		findings[i].Check = name
	}
	return findings
}

func (e *examination) close() {
	for _, db := range []*database.DB{e.db, e.direct} {
		if db != nil {
			_ = db.Close() // Nothing was left to write through it.
		}
	}
}

func (e *examination) namespace(ctx context.Context) (database.Namespace, error) {
	return database.FindNamespace(ctx, e.db.SQL, e.db.Dialect, e.options.Name)
}

func ok(format string, args ...any) []Finding {
	return []Finding{{Level: OK, Detail: fmt.Sprintf(format, args...)}}
}

// orOK returns the findings, or if there are none, one that says that all is well.
func orOK(findings []Finding, format string, args ...any) []Finding {
	if len(findings) > 0 {
		return findings
	}
	return ok(format, args...)
}

func warning(detail, remedy string) Finding {
	return Finding{Level: Warning, Detail: detail, Remedy: remedy}
}

func failure(detail, remedy string) Finding {
	return Finding{Level: Failure, Detail: strings.Join(strings.Fields(detail), " "), Remedy: remedy}
}

func skipped(detail, remedy string) Finding {
	return Finding{Level: Skipped, Detail: detail, Remedy: remedy}
}

// maxNamed is how many things of one kind a finding names.
const maxNamed = 5

func firstFew(items []string) string {
	return terminal.FirstFew(items, maxNamed)
}
