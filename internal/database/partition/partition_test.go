package partition_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill/internal/database/partition"
)

// The first bytes are those of the keyspace ids that Vitess 24 gave these keys.
func TestKeysAreWhereTheXxhashVindexPutsThem(t *testing.T) {
	for key, firstByte := range map[string]partition.Number{"acme": 0x0c, "é": 0x78, "5": 0xed, "": 0x99} {
		require.Equal(t, firstByte, partition.Count(256).Of(key), key)
		require.Equal(t, firstByte/32, partition.Count(8).Of(key), key)
		require.Equal(t, partition.First, partition.Count(1).Of(key), key)
	}
	require.Equal(t, "app[60]", partition.Count(8).Target("app", 3))
}

func TestOnlyPowersOfTwoAreCounts(t *testing.T) {
	for n, isValid := range map[partition.Count]bool{-2: false, 0: false, 1: true, 6: false, 16: true, 256: true, 512: false} {
		require.Equal(t, isValid, n.Check() == nil, n)
	}
}

func TestAnIDNamesItsPartition(t *testing.T) {
	last := partition.Number(partition.Most - 1)
	found, exists := partition.Count(partition.Most).OfID(last.Base() + 7)
	require.True(t, exists)
	require.Equal(t, last, found)
	require.Less(t, last.Base(), int64(1<<53))
	for _, id := range []int64{-1, partition.Number(4).Base()} {
		_, exists = partition.Count(4).OfID(id)
		require.False(t, exists, id)
	}
}

func TestStatementsKeepTheKeyspacesOutboxApart(t *testing.T) {
	require.Equal(t, "INSERT INTO waybill_p3_outbox SELECT * FROM waybill_outbox",
		partition.Number(3).Renamer().Replace("INSERT INTO waybill_outbox SELECT * FROM keyspace_outbox"))
}

func TestShardsMustHoldWholePartitions(t *testing.T) {
	require.NoError(t, partition.Count(4).CheckShards([]string{"-"}))
	require.NoError(t, partition.Count(4).CheckShards([]string{"-40", "4000-c0", "c0-"}))
	for _, shard := range []string{"55-aa", "20-40", "4001-80"} {
		require.ErrorContains(t, partition.Count(4).CheckShards([]string{shard}), "must begin at a multiple of 40")
	}
}
