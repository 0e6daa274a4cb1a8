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
func OnScratch(ctx context.Context, url string, options waybill.Options, measure func(*waybill.Client) error) (err error) {
	db, err := database.Open(ctx, url, 1)
	if err != nil {
		return err
	}
	defer db.Close()
	namespace, err := database.FindNamespace(ctx, db.SQL, db.Dialect, options.Schema.Name)
	if err != nil {
		return err
	}
	tables, err := missingTables(ctx, db, options.Schema)
	if err != nil {
		return err
	}
	client, err := waybill.Open(ctx, url, options)
	if err != nil {
		return err
	}
	defer func() {
		ctx := context.WithoutCancel(ctx)
		cleanupErr := errors.Join(checkUnused(ctx, client), client.Close())
		if cleanupErr == nil {
			cleanupErr = drop(ctx, db, namespace, tables)
		}
		if cleanupErr != nil {
			err = errors.Join(err, fmt.Errorf("the waybill_* tables are left: %w", cleanupErr))
		}
	}()
	if _, err := client.DeclareQueue(ctx, Name, waybill.QueueOptions{}); err != nil {
		return err
	}
	return measure(client)
}

func missingTables(ctx context.Context, db *database.DB, options schema.Options) (tables []string, _ error) {
	report, err := schema.Plan(ctx, db.SQL, options)
	for _, change := range report.Changes {
		if table, isTable := strings.CutPrefix(change.What, "table "); isTable {
			tables = append(tables, table)
		}
	}
	if err == nil && (report.DatabaseVersion != 0 || !slices.Contains(tables, "waybill_outbox") || !slices.Contains(tables, "waybill_events")) {
		return nil, errors.New("this database has Waybill's tables already; name a scratch one with --db, or drop the waybill_* tables if an earlier run left them")
	}
	return tables, err
}

// checkUnused is for when a replica has been started on the database meanwhile.
func checkUnused(ctx context.Context, client *waybill.Client) error {
	queues, queuesErr := client.ListQueues(ctx, waybill.PageOptions{})
	subscriptions, err := client.ListSubscriptions(ctx, waybill.SubscriptionFilter{})
	own := 1 + len(slices.DeleteFunc(subscriptions.Items, func(s waybill.Subscription) bool { return s.Name != Name }))
	if len(queues.Items) > own {
		return errors.New("something else has begun to use them")
	}
	return errors.Join(queuesErr, err)
}

func drop(ctx context.Context, db *database.DB, namespace database.Namespace, tables []string) error {
	for _, table := range tables {
		if _, err := db.SQL.ExecContext(ctx, namespace.Qualify("DROP TABLE "+table)); err != nil {
			return err
		}
	}
	return nil
}
