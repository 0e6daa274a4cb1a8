package chaos

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/waybillhq/waybill/e2e/chaos/checker"
	"github.com/waybillhq/waybill/internal/base/pause"
)

const signingSecret = "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw"

// lease is that of the clients here and of the workers. The sender's is 11 seconds.
func (w *world) lease() time.Duration {
	return w.slowed(2 * time.Second)
}

func (w *world) claimOptions() string {
	return fmt.Sprintf(`{"max": 50, "lease": %q, "wait": %q, "format": "base64"}`, w.lease(), w.slowed(500*time.Millisecond))
}

type event struct {
	ID       string `json:"id"`
	Type     string `json:"type"`
	Position int64  `json:"position"`
	Payload  []byte `json:"payload_base64"`
}

func (e event) entry() checker.Entry {
	if strings.HasPrefix(e.Type, "waybill.subscription.") { // By chance, the receiver can fail often enough in a row.
		return checker.Entry{Position: e.Position, Key: e.ID, IsNotice: true}
	}
	return checker.Entry{Position: e.Position, Key: keyOf(string(e.Payload)), Payload: string(e.Payload)}
}

type delivery struct {
	ID, Token string
	Attempt   int
	Event     event
}

// startTaking has two clients compete for each queue, and for the consumer.
func (w *world) startTaking(ctx context.Context, takers *sync.WaitGroup) {
	repeat := func(interval time.Duration, take func()) {
		takers.Go(func() {
			for pause.For(ctx, w.slowed(interval)) {
				take()
			}
		})
	}
	for range 2 {
		repeat(50*time.Millisecond, func() { w.pull(ctx, pulled, takers) })
		repeat(20*time.Millisecond, func() { w.pull(ctx, pulledInOrder, takers) })
		repeat(100*time.Millisecond, func() {
			for again := true; again; { // After a lease has expired, its events may come one at a time.
				again = w.consume(ctx) == 1 && ctx.Err() == nil
			}
		})
	}
	repeat(500*time.Millisecond, func() {
		keys, _ := w.latestEffects(w.t) // A fault may be on.
		for _, key := range keys {
			w.did(checker.Ledger, key)
		}
	})
}

func (w *world) pull(ctx context.Context, queue string, takers *sync.WaitGroup) {
	var answer struct{ Deliveries []delivery }
	asked := time.Now()
	if w.post(ctx, w.replicas, "/v1/queues/"+queue+"/claim", nil, w.claimOptions(), &answer) {
		for _, d := range answer.Deliveries {
			holding := checker.Holding{Queue: queue, Payload: string(d.Event.Payload), Attempt: d.Attempt, From: time.Now(), Until: asked.Add(w.lease())}
			takers.Go(func() { w.work(ctx, d, holding) })
		}
	}
}

// work sometimes fails, and sometimes outstays its lease and then reports while the next holder is still busy.
func (w *world) work(ctx context.Context, d delivery, h checker.Holding) {
	verb := "complete"
	if rand.N(100) < 10 {
		verb = "fail"
	}
	if chance := rand.N(100); chance < 2 || chance < 6 && !ordered[h.Queue] {
		w.outstay()
	} else if d.Attempt > 1 {
		time.Sleep(rand.N(w.lease() / 2))
	}
	if h.Reported = time.Now(); h.Reported.Before(h.Until) {
		h.Until = h.Reported
	}
	settled := w.post(ctx, w.replicas, "/v1/deliveries/"+d.ID+"/"+verb, nil, fmt.Sprintf(`{"token": %q}`, d.Token), nil)
	for tries := 1; !settled && tries < 3; tries++ { // As a client would that got no answer.
		settled = w.post(ctx, w.replicas, "/v1/deliveries/"+d.ID+"/"+verb, nil, fmt.Sprintf(`{"token": %q}`, d.Token), nil)
	}
	h.Key, h.Done = keyOf(h.Payload), verb == "complete"
	h.Confirmed = settled
	w.held(h)
}

// outstay waits until a lease has expired, and its next holder is likely to be at work.
func (w *world) outstay() {
	time.Sleep(w.lease() + 500*time.Millisecond)
	if w.mutant.oftenLate { // On a busy machine the next holder takes longer to come.
		time.Sleep(rand.N(w.lease()))
	}
}

// consume returns how many events it got.
func (w *world) consume(ctx context.Context) int {
	var answer struct {
		Token   string
		Attempt int
		Events  []event
	}
	batch := checker.Batch{Asked: time.Now()}
	if !w.post(ctx, w.replicas, "/v1/consumers/"+checker.Log+"/claim", nil, w.claimOptions(), &answer) || len(answer.Events) == 0 {
		return 0
	}
	batch.From = time.Now()
	for _, e := range answer.Events {
		batch.Entries = append(batch.Entries, e.entry())
		w.did(checker.Log, e.entry().Key)
	}
	if answer.Attempt > 1 {
		time.Sleep(rand.N(w.lease() / 2))
	} else if len(batch.Entries) < 5 && rand.N(60) == 0 || w.mutant.oftenLate && rand.N(3) == 0 {
		w.outstay()
	}
	time.Sleep(rand.N(time.Duration(min(len(batch.Entries), 20)) * 5 * time.Millisecond))
	batch.Reported = time.Now()
	if batch.Until = batch.Reported; batch.Until.After(batch.Asked.Add(w.lease())) {
		batch.Until = batch.Asked.Add(w.lease())
	}
	if w.post(ctx, w.replicas, "/v1/consumers/"+checker.Log+"/ack", nil, fmt.Sprintf(`{"token": %q}`, answer.Token), nil) {
		batch.Acked = time.Now()
	}
	w.update(func(h *checker.History) { h.Batches = append(h.Batches, batch) })
	return len(batch.Entries)
}

// receive is the subscriptions' receiver. It takes a while, and fails one request in ten.
func (w *world) receive(answer http.ResponseWriter, r *http.Request) {
	h := checker.Holding{Queue: strings.TrimPrefix(r.URL.Path, "/"), From: time.Now(), Done: rand.N(10) > 0}
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return // Its sender was killed halfway.
	}
	verifier, _ := standardwebhooks.NewWebhook(signingSecret) // The secret is a constant.
	if err := verifier.Verify(body, r.Header); err != nil {
		w.surprise("a request does not verify: %v", err)
	}
	h.Attempt, _ = strconv.Atoi(r.Header.Get("Waybill-Attempt")) // Without it, the checker sees attempt 0 twice.
	h.Key, h.Payload = keyOf(string(body)), string(body)
	time.Sleep(rand.N(30 * time.Millisecond))
	if h.Until = time.Now(); r.Context().Err() != nil { // Its sender has given up on it.
		h.Until = h.From
	}
	if w.held(h); !h.Done {
		answer.WriteHeader(http.StatusInternalServerError)
	}
}
