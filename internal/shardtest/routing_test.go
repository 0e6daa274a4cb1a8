//go:build unix

package shardtest

import (
	"context"
	"encoding/json"
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/database"
)

// queries returns all that sqlc has generated for MySQL, by name.
func queries(t *testing.T) map[string]string {
	all := map[string]string{}
	for _, path := range must(filepath.Glob("../../pkg/storage/internal/mysql/gen/*.sql.go"))(t) {
		ast.Inspect(must(parser.ParseFile(token.NewFileSet(), path, nil, 0))(t), func(node ast.Node) bool {
			if spec, ok := node.(*ast.ValueSpec); ok && len(spec.Values) == 1 {
				if text, ok := spec.Values[0].(*ast.BasicLit); ok && strings.HasPrefix(text.Value, "`-- name:") {
					_, all[spec.Names[0].Name], _ = strings.Cut(must(strconv.Unquote(text.Value))(t), "\n")
				}
			}
			return true
		})
	}
	require.Greater(t, len(all), 150)
	return all
}

// plan is what the vtgate would do with a statement.
type plan struct {
	OperatorType, Variant, TargetDestination string
	Inputs                                   []plan
}

func explain(ctx context.Context, db *database.DB, statement string) (p plan, _ error) {
	var text string
	if err := db.SQL.QueryRowContext(ctx, "VEXPLAIN PLAN "+strings.ReplaceAll(statement, "?", "1")).Scan(&text); err != nil {
		return p, err
	}
	return p, json.Unmarshal([]byte(text), &p)
}

func TestEveryQueryGoesToOneShard(t *testing.T) {
	newWorld(t)
	whole := must(database.Open(t.Context(), cluster.URL(keyspace), 1))(t)
	defer whole.Close()
	aimed := must(whole.OpenPartitions(t.Context(), cluster.URL(keyspace), partitions))(t)[3]
	for name, query := range queries(t) {
		if !strings.Contains(query, "waybill_") && !strings.Contains(query, "_outbox") {
			continue // The clock's query for other servers reaches no shard.
		}
		own, err := explain(t.Context(), aimed, aimed.Partition.Rename(query))
		assert.NoError(t, err, name)
		assert.Equal(t, plan{OperatorType: "Send", TargetDestination: "KeyspaceID(c0)"}, own, name)

		if strings.Contains(query, "keyspace_outbox") || name == "rejectStaged" {
			continue // Only the relay runs these.
		}
		callers, err := explain(t.Context(), whole, aimed.Partition.Route(query))
		if err != nil { // A few that no caller's transaction runs are more than the vtgate can plan.
			assert.ErrorContains(t, err, "correlated subquery", name)
			continue
		}
		assert.True(t, callers.isForOneShard(), "%s in the caller's transaction: %+v", name, callers)
	}
}

// isForOneShard takes every statement that the plan sends to be for the one partition that it names.
func (p plan) isForOneShard() bool {
	if len(p.Inputs) == 0 {
		return p.Variant == "EqualUnique" || p.Variant == "Reference" || p.Variant == "None" || p.OperatorType == "Insert"
	}
	return !slices.ContainsFunc(p.Inputs, func(input plan) bool { return !input.isForOneShard() })
}

// The store of the whole keyspace has no tables, so a method that has not been told where to go fails for want of one.
func TestEveryMethodOfTheStoreFindsItsPartition(t *testing.T) {
	w := newWorld(t)
	const name = "jobs"
	samples := []any{
		name, int64(1), true, time.Second, time.Now(), waybill.DeliveryID(1), waybill.EventID{1},
		waybill.Lease{DeliveryID: 1}, []waybill.Lease{{DeliveryID: 1}}, []waybill.Failure{{}}, []waybill.NewEvent{{}},
		waybill.ClaimOptions{Max: 1}, waybill.OutboxEvent{Type: name, ShardKey: name}, waybill.ErasureOptions{Tenant: name},
		waybill.KeyOptions{Scopes: []waybill.Scope{waybill.ScopeRead}}, waybill.PortalLinkOptions{Tenant: name},
		waybill.SubscriptionOptions{Name: name}, waybill.Rotation{Secret: "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw"},
		waybill.ScheduleOptions{Cron: "@daily", Queue: name}, waybill.ConsumerLease{Consumer: name},
	}
	store := reflect.ValueOf(w.Store)
	for method, call := range store.Methods() {
		tx := must(app.BeginTx(t.Context(), nil))(t)
		byType := map[reflect.Type]any{reflect.TypeFor[context.Context](): t.Context(), reflect.TypeFor[waybill.Tx](): waybill.SQLTx(tx)}
		for _, sample := range samples {
			byType[reflect.TypeOf(sample)] = sample
		}
		var arguments []reflect.Value
		for i := range call.Type().NumIn() {
			wanted := call.Type().In(i)
			if call.Type().IsVariadic() && i == call.Type().NumIn()-1 {
				wanted = wanted.Elem()
			}
			argument := reflect.Zero(wanted)
			if sample, found := byType[wanted]; found {
				argument = reflect.ValueOf(sample)
			}
			arguments = append(arguments, argument)
		}
		results := call.Call(arguments)
		require.NoError(t, tx.Rollback())
		if err, failed := results[len(results)-1].Interface().(error); failed {
			assert.NotRegexp(t, `Error \d+`, err.Error(), method.Name)
		}
	}
}
