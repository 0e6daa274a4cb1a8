package storage_test

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill/internal/testkit/fixture"
	"github.com/waybillhq/waybill/pkg/storage"
)

func TestFailingAndRecoveredAreEachAnnouncedOnceWithTheNameAndURL(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		s := endpointOf(f, "acme", "production")
		notices := func() []storage.Event { return f.History(storage.EventFilter{Type: "waybill.subscription.*"}) }
		answer := func(reports ...storage.Report) {
			for _, report := range reports {
				retryQueue(t, f, s.ID)
				require.Len(t, answerAll(t, f, report), 1)
			}
		}
		forAcme(f, "a")
		answer(refused, refused, accepted)
		require.Empty(t, notices(), "a short outage is worth no mail")

		forAcme(f, "b")
		answer(refused, refused, refused, refused, accepted)
		forAcme(f, "c")
		answer(refused)
		f.Advance(6 * time.Minute)
		answer(refused, gone)
		recovered(t, f.Store, s.ID)
		answer(accepted)

		var words []string
		for _, event := range notices() {
			var notice struct{ Data map[string]string }
			require.NoError(t, json.Unmarshal(event.Payload, &notice))
			require.Subset(t, notice.Data, map[string]string{"queue": s.ID, "tenant": "acme", "name": "production", "url": oldURL + "/hooks"})
			if words = append(words, event.Type[len("waybill.subscription."):]); event.Type == "waybill.subscription.failing" {
				require.Equal(t, refused.Attempt.Error, notice.Data["reason"])
				require.NotEmpty(t, notice.Data["failing_since"])
			}
		}
		require.Equal(t, []string{"failing", "recovered", "failing", "disabled", "enabled", "recovered"}, words)
		require.Len(t, audited(t, f, storage.AuditFilter{Actor: "sender"}), 1)
	})
}

func TestReasonsAndNoticesQuoteNoPayload(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		s, failed := endpointOf(f, "acme", ""), gone
		failed.Attempt.Error = "the transformation failed: no such key: planted"
		forAcme(f, "a")
		answerAll(t, f, failed)
		require.Equal(t, "the transformation failed", f.Subscription(s.ID).DisabledReason)
		require.Equal(t, []string{"waybill_attempts.error"}, f.DB.Search(t, "planted"))
	})
}
