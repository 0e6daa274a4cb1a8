package storage

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/database/partition"
	"github.com/waybillhq/waybill/pkg/storage/internal/wakeup"
)

// keyspaceOfTwo has no database. It serves calls that are given what to do in each partition.
func keyspaceOfTwo() sharded {
	whole := &shared{keyspace: newKeyspace(2)}
	for number := range partition.Number(2) {
		m := &member{Partition: &database.Partition{Number: number, Of: 2}, whole: whole, stalls: newStalls()}
		whole.keyspace.partitions = append(whole.keyspace.partitions, &shared{member: m, wakeups: wakeup.NewHub()})
	}
	return sharded{&Store{shared: whole}}
}

func TestClaimsKeepAwayFromAStalledPartitionForLongerEachTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		k := keyspaceOfTwo()
		timeOfClaim := func(queue string) time.Duration {
			began := time.Now()
			require.NoError(t, k.roam(t.Context(), queue, 0, 1, func(ctx context.Context, p *Store) (wakeup.Try, error) {
				if p.number() == 1 {
					<-ctx.Done()
				}
				return wakeup.Try{}, ctx.Err()
			}))
			return time.Since(began)
		}
		for _, seconds := range []int{5, 10, 20, 30, 30} {
			require.Equal(t, tryPatience, timeOfClaim("jobs"))
			k.store.in(1).member.stalls.note("jobs") // Another claim was waiting too.
			time.Sleep(time.Duration(seconds-1) * time.Second)
			require.Zero(t, timeOfClaim("jobs"))
			time.Sleep(time.Second)
		}
		require.Equal(t, tryPatience, timeOfClaim("jobs"))
		require.Equal(t, tryPatience, timeOfClaim("other"), "each queue finds out for itself")
	})
}
