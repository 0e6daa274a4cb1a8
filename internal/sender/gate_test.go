package sender

import (
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill/pkg/storage"
)

func TestGateLetsWaitingDeliveriesGoOnlyWhileTheReceiverIsWell(t *testing.T) {
	ok := storage.Report{Attempt: storage.Attempt{Status: 200}}
	for name, c := range map[string]struct {
		answer storage.Report
		takes  time.Duration
		posted int64
	}{
		"quick":      {ok, 100 * time.Millisecond, 6},
		"failing":    {storage.Report{Attempt: storage.Attempt{Status: 500}}, 100 * time.Millisecond, 6},
		"overloaded": {storage.Report{Attempt: storage.Attempt{Status: 429}, Hold: time.Second}, 100 * time.Millisecond, 2},
		"slow":       {ok, time.Minute, 2},
	} {
		synctest.Test(t, func(t *testing.T) {
			g := newGate(2)
			var posted atomic.Int64
			var requests sync.WaitGroup
			for range 6 {
				requests.Go(func() {
					g.pass(func() storage.Report {
						posted.Add(1)
						time.Sleep(c.takes)
						return c.answer
					})
				})
			}
			synctest.Wait()
			require.EqualValues(t, 2, posted.Load(), name)
			requests.Wait()
			require.Equal(t, c.posted, posted.Load(), name)
		})
	}
}
