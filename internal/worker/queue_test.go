package worker

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill/internal/workloop"
	"github.com/waybillhq/waybill/pkg/storage"
)

func TestTheLoopKeepsToTheStoresLimits(t *testing.T) {
	require.Equal(t, storage.DefaultLease, workloop.DefaultLease)
	require.Equal(t, storage.MaxLease, workloop.MaxLease)
	require.Equal(t, storage.MaxDelay, workloop.MaxDelay)
	require.Equal(t, storage.DefaultClaimBytes, workloop.ClaimBytes)
}
