package workload

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/pkg/schema"
)

// Name is that of the queue on a scratch database, and of each subscription that is made.
const Name = "waybill-bench"

// OnScratch creates Waybill's tables, runs measure, and drops them. It refuses a database that has them already: the
// measures would take that one's deliveries, and give events to its consumers.
func OnScratch(
	ctx context.Context, url string, options waybill.Options, measure func(*waybill.Client) error,
) (err error) {
	db, err := database.Open(ctx, url, 1)
	if err != nil {
		return err
	}
	defer db.Close()
	namespace, err := database.FindNamespace(ctx, db.SQL, db.Dialect, options.Schema.Name)
	if err != nil {
		return err
	}
	s := scratch{db: db, namespace: namespace, options: options.Schema}
	tables, isBlank, err := s.missingTables(ctx)
	if err != nil {
		return err
	}
	if !isBlank {
		return errors.New("this database has Waybill's tables already; name a scratch one with --db, " +
			"or drop the waybill_* tables if an earlier run left them")
	}
	defer func() {
		if left := s.drop(context.WithoutCancel(ctx), tables); left != nil {
			err = errors.Join(err, fmt.Errorf("the waybill_* tables are left: %w", left))
		}
	}()
	client, err := waybill.Open(ctx, url, options)
	if err != nil {
		return err
	}
	defer client.Close()
	if _, err := client.DeclareQueue(ctx, Name, waybill.QueueOptions{}); err != nil {
		return err
	}
	return measure(client)
}

type scratch struct {
	db        *database.DB
	namespace database.Namespace
	options   schema.Options
}

func (s scratch) missingTables(ctx context.Context) (tables []string, isBlank bool, _ error) {
	report, err := schema.Plan(ctx, s.db.SQL, s.options)
	for _, change := range report.Changes {
		if table, isTable := strings.CutPrefix(change.What, "table "); isTable {
			tables = append(tables, table)
		}
	}
	isBlank = report.DatabaseVersion == 0
	for table := range foreignRows {
		isBlank = isBlank && slices.Contains(tables, table)
	}
	return tables, isBlank, err
}

// foreignRows has, for each table, the condition for rows that no measure makes. Such rows mean that a replica or an
// application has been started on the database meanwhile.
var foreignRows = map[string]string{
	"waybill_queues":        "kind <> 'subscription' AND name <> '" + Name + "'",
	"waybill_subscriptions": "name IS NULL OR name <> '" + Name + "'",
	"waybill_events":        "type NOT IN ('" + Name + "', '" + Type + "')",
	"waybill_outbox":        "type <> '" + Type + "'",
	"waybill_rejected":      "1 = 1",
	"waybill_api_keys":      "1 = 1",
	"waybill_event_types":   "1 = 1",
}

// drop also copes with an interrupt that came while the tables were being created.
func (s scratch) drop(ctx context.Context, tables []string) error {
	missing, _, err := s.missingTables(ctx)
	if err != nil {
		return err
	}
	tables = slices.DeleteFunc(tables, func(table string) bool { return slices.Contains(missing, table) })
	for _, table := range tables {
		condition, checked := foreignRows[table]
		if !checked {
			continue
		}
		var rows int
		count := s.namespace.Qualify("SELECT count(*) FROM "+table) + " WHERE " + condition
		if err := s.db.SQL.QueryRowContext(ctx, count).Scan(&rows); err != nil {
			return err
		}
		if rows > 0 {
			return errors.New("something else has begun to use " + table)
		}
	}
	for _, table := range tables {
		if _, err := s.db.SQL.ExecContext(ctx, s.namespace.Qualify("DROP TABLE "+table)); err != nil {
			return err
		}
	}
	return nil
}
