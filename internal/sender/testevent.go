package sender

import (
	"cmp"
	"context"
	"maps"
	"strings"
	"time"

	"github.com/waybillhq/waybill/internal/base/check"
	"github.com/waybillhq/waybill/internal/sender/destination"
	"github.com/waybillhq/waybill/internal/sender/health"
	"github.com/waybillhq/waybill/pkg/storage"
)

const (
	// maxTests is how many test events a process sends at once, of which a tenant may have a quarter. They have these
	// slots to themselves, so they neither wait for deliveries nor delay them.
	maxTests = 32

	// testPatience is how long a test waits for a slot.
	testPatience = time.Second
)

// Test is waybill.Client.TestSubscription, for the subscriptions that a view of the store reaches.
func (s *Sender) Test(ctx context.Context, as *storage.Store, id string, test storage.TestEvent) (storage.Attempt, error) {
	target, err := s.upkeep.TargetOf(ctx, as, id, test)
	if err != nil {
		return storage.Attempt{}, err
	}
	event, err := s.upkeep.EventOfTest(ctx, as, target, test)
	if err != nil {
		return storage.Attempt{}, err
	}
	a := newAccount(owner{tenant: target.Tenant})
	waiting, cancel := context.WithTimeout(ctx, testPatience)
	defer cancel()
	if s.tests.wait(waiting, a.owner, 1, a.borrowing) != nil {
		return storage.Attempt{}, cmp.Or(ctx.Err(), check.Errorf(storage.ErrUnavailable,
			"too many test events are waiting for an answer; try again when one has ended"))
	}
	defer s.tests.giveBack(a.owner, 1)

	// It has no delivery, but a broker must not take it for a repeat of the last test.
	lease := storage.Lease{DeliveryID: storage.DeliveryID(time.Now().UnixNano())}
	claimed := storage.Claimed{Lease: lease, Attempt: 1, Deadline: time.Now().Add(target.Timeout + grace), Event: event}
	marked := map[string]string{"Waybill-Test": "true"}
	maps.Copy(marked, target.Headers)
	target.Headers = marked
	message := destination.Message{Claimed: claimed, Target: target}
	record := recordOf(s.attempt(ctx, a, message, func() ([]string, error) { return s.secretsOf(ctx, target) }))
	record.Number, record.Outcome, record.EndedAt = 1, cmp.Or(record.Outcome, storage.AttemptFailed), time.Now().UTC()
	if as.Tenant() != "" {
		record.Error = health.ForTenant(record.Error)
	}
	if test.Payload == nil && test.Event == "" && strings.Contains(record.Error, "no such key") {
		record.Error += "; give the test a payload like the real ones, or the id of a real event"
	}
	return record, ctx.Err()
}
