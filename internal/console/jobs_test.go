package console_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
)

func TestAJobsPageShowsItsProgressAndResultAsText(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		admin := logIn(t, f.Serve().URL, fixture.AdminToken)
		page := "/console/events/" + f.Put(waybill.NewEvent{Priority: 4}).EventID.String()
		lease := f.TakeOne().Lease
		require.NoError(t, f.SetProgress(t.Context(), lease, waybill.JobProgress{Done: 1500, Total: 2000, Message: "<b>rows</b>"}))
		admin.Get(page).Shows(ok, "Priority 4", "Progress 1,500 of 2,000 <b>rows</b>")
		require.NoError(t, f.CompleteWith(t.Context(), lease, json.RawMessage(`"<i>done</i>"`)))
		admin.Get(page).Shows(ok, `Result "<i>done</i>"`)
	})
}
