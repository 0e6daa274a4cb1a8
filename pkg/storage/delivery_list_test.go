package storage_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill/internal/testkit/fixture"
	"github.com/waybillhq/waybill/pkg/storage"
)

func TestNewestFirstPagesThroughTheSameDeliveriesBackwards(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		for range 3 {
			f.Dead(storage.NewEvent{})
			require.NoError(t, f.Complete(t.Context(), f.Held()))
		}
		f.Add("a", "b", "c")
		for _, state := range []storage.State{"", storage.Dead, storage.Pending} {
			var all []storage.Delivery
			for filter := (storage.DeliveryFilter{Queue: queue, State: state, NewestFirst: true, PageOptions: storage.PageOptions{Limit: 2}}); ; {
				page, err := f.ListDeliveries(t.Context(), filter)
				require.NoError(t, err)
				if all, filter.Cursor = append(all, page.Items...), page.Next; page.Next == "" {
					break
				}
			}
			slices.Reverse(all)
			require.Equal(t, f.List(state), all, state)
		}
	})
}
