package chaos

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill/e2e/chaos/checker"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
	"github.com/waybillhq/waybill/internal/testkit/vitess"
)

func TestAShardedKeyspaceLosesNothingThroughKillsAndAReshard(t *testing.T) {
	if !dbtest.BehindVitess() {
		t.Skip("make test-vitess runs this")
	}
	programs := build(t, nil)
	w := newWorld(t, shardedCluster(t), programs, 1, mutant{})
	// The first shard has the originals of the common settings, and the others do not.
	course := slices.Concat([]fault{killGate, killTablet(0)}, named("kill -9"), named("cut between"), []fault{reshard, killTablet(3)})
	course = slices.DeleteFunc(course, func(f fault) bool { return !strings.Contains(f.name, *onlyFault) })
	requireSound(t, w.endureInOrder(slices.All(course), hungAfter))
}

var killGate = fault{name: "kill the vtgate", do: func(w *world) {
	w.keyspace.Gate.Kill()
	w.pause(3 * time.Second)
	require.NoError(w.t, w.keyspace.Gate.Start(w.t.Context()))
}}

var reshard = fault{name: "reshard from 2 to 4", do: func(w *world) {
	began := time.Now()
	// VDiff would take most of an hour over all the tables, and the checker finds what is lost.
	require.NoError(w.t, w.keyspace.Reshard(w.t.Context(), keyspaceName, vitess.FourShards, "waybill_p0_deliveries"))
	w.keyspace.watchShards(w.t)
	w.t.Logf("Reshard took %s", time.Since(began).Round(time.Second))
}}

// killTablet leaves it down until the tenants of the other shards have been served.
func killTablet(at int) fault {
	return fault{name: fmt.Sprint("kill the tablet of shard ", at), do: func(w *world) {
		shards, tokens := w.keyspace.Shards(keyspaceName), map[string]string{}
		dead := at % len(shards)
		for p, tenant := range tenantOfEachPartition() {
			if p*len(shards)/int(partitions) != dead {
				tokens[tenant] = w.newKey(tenant)
			}
		}
		shards[dead].Tablet.Kill()
		w.serve(tokens)
		require.NoError(w.t, shards[dead].Tablet.Start(w.t.Context()))
	}}
}

// newKey returns the token of one that no replica has seen in use.
func (w *world) newKey(tenant string) string {
	return fixture.NewAPI(w.t, w.replicas[0].url).Call("POST /v1/keys", fmt.Sprintf(`{"scopes": ["emit"], "tenant": %q}`, tenant)).
		Is(http.StatusCreated).Field("token")
}

// serve has each tenant emit with its own key through every replica, and in a transaction on its own shard. It waits
// until all of that has been sent and consumed.
func (w *world) serve(tokens map[string]string) {
	began := time.Now()
	ctx, cancel := context.WithTimeout(w.t.Context(), 2*w.patience)
	defer cancel()
	var probes []checker.Submission
	newProbe := func(tenant, shardKey string) checker.Submission {
		s := w.newSubmission(outbox, "")
		s.Tenant, s.ShardKey = tenant, shardKey
		return s
	}
	for tenant, token := range tokens {
		for _, replica := range w.replicas {
			s := newProbe(tenant, "")
			w.submitAs(ctx, token, outbox, s, []*process{replica}, true)
			probes = append(probes, s)
		}
		for ctx.Err() == nil {
			if s := newProbe(tenant, tenant); w.emitInTransaction([]checker.Submission{s}) == checker.Accepted {
				probes = append(probes, s)
				break
			}
		}
	}
	w.await(ctx, "on the other shards while it lasts", began, func() []string { return w.owedOf(probes) })
}
