package sender

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill/internal/base/units"
	"github.com/waybillhq/waybill/internal/sender/destination"
	"github.com/waybillhq/waybill/pkg/storage"
)

const defaultPayloadBytes = 256 * units.MiB / 8 * payloadEighths

// world plays the store for some lanes. Each of its queues has an endless backlog, and hangs until it is answered.
type world struct {
	lanes
	queues []*backlog
}

type backlog struct {
	target   storage.Target
	event    func(n int64) storage.EventRef
	taken    int64
	inFlight []*payload
}

func newWorld(slots int) *world {
	return &world{lanes: newLanes(slots, defaultPayloadBytes)}
}

// shared gives the same events to every queue that uses it, and distinct gives each its own.
func shared(size int64) func(int64) storage.EventRef {
	return func(n int64) storage.EventRef { return storage.EventRef{Row: n + 1, Size: size} }
}

func distinct(size int64) func(int64) storage.EventRef {
	first := rand.Int64N(1 << 60)
	return func(n int64) storage.EventRef { return storage.EventRef{Row: first + n, Size: size} }
}

func (w *world) add(tenant string, event func(int64) storage.EventRef) *backlog {
	q := &backlog{target: storage.Target{QueueID: int64(len(w.queues)), Tenant: tenant}, event: event}
	w.queues = append(w.queues, q)
	w.markReady(map[int64]bool{q.target.QueueID: false})
	return q
}

// claim does as the dispatcher does until no queue wants more.
func (w *world) claim() {
	for wants, _ := w.wants(time.Now()); len(wants) > 0; wants, _ = w.wants(time.Now()) {
		var turns []storage.Turn
		for _, want := range wants {
			turns = append(turns, w.turn(want))
		}
		w.Reset()
		for i, turn := range turns {
			q := w.queues[wants[i].QueueID]
			l, payloads := w.begin(q.target.QueueID, turn, time.Now())
			if len(payloads) > 0 {
				w.accountOf(l)
			}
			q.inFlight = append(q.inFlight, payloads...)
		}
	}
}

func (w *world) turn(want storage.Want) storage.Turn {
	q := w.queues[want.QueueID]
	turn := storage.Turn{More: true, Target: &q.target}
	for i := range min(want.Max, w.Slots(want.QueueID, q.target.Tenant, false)) {
		event := q.event(q.taken)
		want.MaxBytes -= event.Size
		if want.MaxBytes < 0 && i > 0 || !w.Admit(want.QueueID, event) {
			break
		}
		q.taken++
		turn.Events, turn.Claimed = append(turn.Events, event), append(turn.Claimed, storage.Claimed{})
	}
	return turn
}

// answer ends a queue's attempts, and returns how many those were.
func (w *world) answer(q *backlog, result destination.Result) int {
	n := len(q.inFlight)
	for _, p := range q.inFlight {
		w.finish(sent{target: &q.target, payload: p, Result: result})
	}
	q.inFlight = nil
	return n
}

func TestQueuesThatHangOneAfterAnotherLeaveRoom(t *testing.T) {
	for slots, receivers := range map[int]int{2000: 850, 512: 300} {
		w := newWorld(slots)
		for i := range receivers {
			q := w.add("", distinct(100))
			w.claim()
			require.NotEmpty(t, q.inFlight, "queue %d, with %d slots", i, slots)
		}
	}
}

func TestLastSlotsAreKeptForOtherTenantsAndForReceiversThatAnswer(t *testing.T) {
	w := newWorld(2000)
	known := w.add("loud", distinct(100))
	w.claim()
	w.answer(known, destination.Result{Outcome: destination.Refused})
	w.begin(known.target.QueueID, storage.Turn{}, time.Now())
	for range 3000 {
		w.add("loud", distinct(100))
	}
	w.claim()

	stranger, other := w.add("loud", distinct(100)), w.add("quiet", distinct(100))
	w.markReady(map[int64]bool{known.target.QueueID: false})
	w.claim()
	require.Empty(t, stranger.inFlight)
	require.NotEmpty(t, known.inFlight)
	require.NotEmpty(t, other.inFlight)
}

func TestReceiversThatHangLeaveMemoryForAnotherTenant(t *testing.T) {
	for _, size := range []int64{100 * units.KiB, units.MiB, 25 * units.MiB} {
		for _, tenants := range []int{1, 3, 300} {
			for name, events := range map[string]func(int64) func(int64) storage.EventRef{"shared": shared, "distinct": distinct} {
				what := fmt.Sprintf("%s events of %s in %d tenants", name, units.Size(size), tenants)
				w := newWorld(2000)
				for i := range 300 {
					w.add(fmt.Sprint(i%tenants), events(size))
				}
				w.claim()
				bystander := w.add("quiet", distinct(100_000))
				w.claim()
				require.NotEmpty(t, bystander.inFlight, what)
				require.LessOrEqual(t, w.payloads.bytes.used, int64(defaultPayloadBytes), what)

				for _, q := range w.queues {
					w.answer(q, destination.Result{Outcome: destination.Unanswered})
				}
				require.Zero(t, w.payloads.bytes.used+w.slots.used, what)
				require.Zero(t, len(w.payloads.byKey)+len(w.accounts), what)
			}
		}
	}
}

func TestSharedPayloadCountsOnce(t *testing.T) {
	w := newWorld(2000)
	for range 300 {
		w.add("loud", shared(25*units.MiB))
	}
	w.claim()
	require.EqualValues(t, 300, w.slots.used)
	require.EqualValues(t, 25*units.MiB, w.payloads.bytes.used)
}

func TestEventLargerThanAllTheMemoryIsSentAlone(t *testing.T) {
	w := newWorld(2000)
	first := w.add("a", distinct(2*defaultPayloadBytes))
	w.claim()
	second, small := w.add("b", distinct(2*defaultPayloadBytes)), w.add("c", distinct(100_000))
	w.claim()
	require.Len(t, first.inFlight, 1)
	require.Empty(t, second.inFlight)
	require.NotEmpty(t, small.inFlight)

	w.answer(first, destination.Result{Outcome: destination.Unanswered})
	w.claim()
	require.Len(t, second.inFlight, 1, "it goes ahead of a receiver that has been silent")
}

func TestShortageRestsTheQueueAndCostsNoAttempt(t *testing.T) {
	w, starved := newWorld(2000), destination.Result{Outcome: destination.Starved, Error: "too many open files"}
	q := w.add("", distinct(100))
	w.claim()
	began := time.Now()
	w.answer(q, starved)
	wants, _ := w.wants(began)
	require.Empty(t, wants)
	wants, _ = w.wants(time.Now().Add(firstRest))
	require.Len(t, wants, 1)

	report := sent{Result: starved}.report()
	require.Empty(t, report.Attempt.Outcome)
	require.Zero(t, report.Hold, "another replica may lack nothing")
}

func TestQueueThatGotWorkAloneGoesAheadOfACrowd(t *testing.T) {
	ls := newLanes(2000, defaultPayloadBytes)
	crowd := map[int64]bool{}
	for id := range int64(25 * queuesPerClaim) {
		crowd[id] = false
	}
	ls.markReady(crowd)
	const alone = -1
	ls.markReady(map[int64]bool{alone: false})
	wants, _ := ls.wants(time.Now())
	require.EqualValues(t, alone, wants[0].QueueID)
}
