package staged_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill/internal/base/check"
	"github.com/waybillhq/waybill/internal/event/staged"
)

func TestShardKeyIsWrittenOnlyToAShardedOutbox(t *testing.T) {
	t.Parallel()
	const text = "CONVERT(CAST(? AS BINARY) USING utf8mb4)"
	statement := func(sharded bool) staged.Statement {
		w := staged.Writer{Dialect: "mysql", Sharded: sharded}
		rows, err := w.Prepare(t.Context(), []staged.Event{{Type: "t", ShardKey: "\x00\xff"}})
		require.NoError(t, err)
		return w.Statements(rows)[0]
	}
	require.Equal(t, "INSERT INTO waybill_outbox (public_id, type) VALUES (?, "+text+")", statement(false).SQL)
	require.Equal(t, "INSERT INTO waybill_outbox (public_id, shard_key, type) VALUES (?, ?, "+text+")", statement(true).SQL)
	require.Equal(t, []byte{0, 0xff}, statement(true).Args[1])
}

func TestShardedOutboxNeedsAKeyThatFits(t *testing.T) {
	t.Parallel()
	for _, key := range []string{"", strings.Repeat("k", 256)} {
		events := []staged.Event{{Type: "t", ShardKey: key}}
		_, err := staged.Writer{Sharded: true}.Prepare(t.Context(), events)
		require.ErrorIs(t, err, check.ErrInvalid)
		require.ErrorContains(t, err, "set ShardKey")
		_, err = staged.Writer{}.Prepare(t.Context(), events)
		require.NoError(t, err)
	}
}
