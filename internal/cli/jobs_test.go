package cli

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
)

func TestAJobIsEnqueuedAndShownFromTheCommandLine(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		o := onDatabase(t, f)
		o.sees("sources put jobs --fair-tenants")
		later := o.sees("jobs enqueue jobs --run-at 2h --key k --unique unfinished --tenant acme")
		o.sees("jobs show "+later, "state scheduled")
		id := o.sees("jobs enqueue jobs export [1] --priority 3 --key k --unique unfinished --replace --tenant acme")
		o.isRefused("jobs show --wait "+later, "the job is superseded")
		o.isRefused("jobs enqueue jobs {}", "looks like a payload")

		claimed := f.TakeOne()
		require.Equal(t, "[1]", string(claimed.Event.Payload))
		require.NoError(t, f.SetProgress(t.Context(), claimed.Lease, waybill.JobProgress{Done: 2, Total: 3}))
		require.NoError(t, f.CompleteWith(t.Context(), claimed.Lease, json.RawMessage(`{"rows": 7}`)))
		o.sees("jobs show --wait "+id, "state completed", "priority 3", "progress.done 2", "result.rows 7")
	})
}
