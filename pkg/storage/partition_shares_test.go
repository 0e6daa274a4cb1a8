package storage

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

func candidatesOf(sizes ...int64) (candidates []driver.Candidate) {
	for _, size := range sizes {
		candidates = append(candidates, driver.Candidate{EventSize: size})
	}
	return candidates
}

var largeClaim = ClaimOptions{Max: 1000, MaxBytes: 400, Lease: DefaultLease}

func TestOnlyALargeClaimWithALongLeaseIsDivided(t *testing.T) {
	for options, want := range map[ClaimOptions]int32{
		largeClaim: 4, {Max: 250, Lease: DefaultLease}: 2, {Max: 10, Lease: DefaultLease}: 1, {Max: 1000, Lease: tryPatience}: 1,
	} {
		require.Equal(t, want, newKeyspace(4).divideClaim(t.Context(), "jobs", options).width, "%+v", options)
	}
}

func TestTheQuickestShareLeavesBytesForTheSlowest(t *testing.T) {
	shares := newKeyspace(4).divideClaim(t.Context(), "jobs", largeClaim)
	backlog := candidatesOf(50, 50, 50, 50, 50, 50, 50, 50)
	require.Len(t, shares.take(0, backlog), 2)
	require.Len(t, shares.take(0, backlog), 2, "a transaction that is run again")
	require.Len(t, shares.take(1, candidatesOf(200, 1)), 1)
	require.Len(t, shares.take(2, backlog), 2)
	require.Empty(t, shares.take(3, backlog))
}

func TestClaimsNarrowForAWhileToThePartitionsThatCanUseAShare(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		k := newKeyspace(4)
		next := func() *claimShares { return k.divideClaim(t.Context(), "jobs", largeClaim) }
		widthAfter := func(first, second []driver.Candidate) int32 {
			time.Sleep(narrowingTime)
			shares := next()
			require.EqualValues(t, 4, shares.width)
			shares.take(0, first)
			shares.take(1, candidatesOf(1))
			shares.take(2, second)
			k.learnWidth("jobs", shares)
			return next().width
		}
		require.EqualValues(t, 1, widthAfter(nil, nil))
		require.EqualValues(t, 2, widthAfter(candidatesOf(1), nil))
		require.EqualValues(t, 1, widthAfter(candidatesOf(1), candidatesOf(400)), "the large event must get its turn")
	})
}
