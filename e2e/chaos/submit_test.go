package chaos

import (
	"bytes"
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"io"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/waybillhq/waybill/e2e/chaos/checker"
	"github.com/waybillhq/waybill/internal/base/pause"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
)

// The queues besides the checker's two. Sources feed the first pair, and subscriptions the second.
const (
	pulled, pulledInOrder = "pulled", "pulled-in-order"
	pushed, pushedInOrder = "pushed", "pushed-in-order"
)

// outbox is the route of an emit. The other routes are sources.
const outbox = "outbox"

var (
	ordered      = map[string]bool{pulledInOrder: true, pushedInOrder: true}
	routes       = []string{pulled, pulledInOrder, checker.Ledger, outbox}
	outboxQueues = []string{pushed, pushedInOrder, checker.Log}
)

// startSubmitting makes about 25 events a second for a single database.
func (w *world) startSubmitting(ctx context.Context, submitters *sync.WaitGroup) {
	repeat := func(longestPause time.Duration, submit func()) {
		submitters.Go(func() {
			for pause.For(ctx, rand.N(w.slowed(longestPause))) {
				submit()
			}
		})
	}
	// Clients do not wait for each other, up to a point: a machine that is busy with something else must not be swamped.
	places := make(chan struct{}, 8*len(w.replicas))
	launch := func(route string, through []*process) {
		select {
		case places <- struct{}{}:
			submitters.Go(func() {
				defer func() { <-places }()
				w.submit(ctx, route, "", through, rand.N(2) == 0)
			})
		default:
		}
	}
	for _, route := range []string{pulled, checker.Ledger, outbox} {
		repeat(600*time.Millisecond, func() { launch(route, w.replicas) })
	}
	repeat(4*time.Second, func() { // These share transactions.
		route, through := routes[rand.N(len(routes))], w.replicas[rand.N(len(w.replicas)):][:1]
		for range 8 {
			launch(route, through)
		}
	})
	for i := range 3 {
		for _, route := range []string{pulledInOrder, outbox} {
			repeat(2*time.Second, func() { w.submit(ctx, route, fmt.Sprint(route, "/", i), w.replicas, true) })
		}
		repeat(2*time.Second, func() { w.emitInTransaction(w.newTransaction()) })
	}
	if w.keyspace != nil {
		for i, shardKey := range w.tenants[1:] { // Most of these subjects have their homes elsewhere.
			repeat(4*time.Second, func() {
				s := w.newSubmission(outbox, fmt.Sprint("staged/", i))
				s.ShardKey = shardKey
				w.emitInTransaction([]checker.Submission{s})
			})
		}
	}
}

func (w *world) newSubmission(route, subject string) checker.Submission {
	s := checker.Submission{Key: fmt.Sprint(route, "-", w.keys.Add(1)), Subject: subject, Queues: []string{route}, Began: time.Now()}
	if route == outbox {
		s.Queues, s.Tenant = outboxQueues, w.tenantOf(subject)
	}
	s.Payload = fmt.Sprintf(`{"key": %q, "text":  "é\\%s"`, s.Key, strings.Repeat("x", rand.N(500)))
	if subject != "" {
		s.Payload += fmt.Sprintf(`, "subject": %q`, subject)
	}
	s.Payload += "}"
	return s
}

// tenantOf is always the same for a subject.
func (w *world) tenantOf(subject string) string {
	if subject == "" {
		return w.tenants[rand.N(len(w.tenants))]
	}
	return w.tenants[crc32.ChecksumIEEE([]byte(subject))%uint32(len(w.tenants))]
}

func keyOf(payload string) string {
	var body struct{ Key string }
	_ = json.Unmarshal([]byte(payload), &body) // The checker knows no event without a key.
	return body.Key
}

func (w *world) submit(ctx context.Context, route, subject string, through []*process, insist bool) {
	w.submitAs(ctx, fixture.AdminToken, route, w.newSubmission(route, subject), through, insist)
}

// submitAs tries once or, with a key, until it is accepted.
func (w *world) submitAs(ctx context.Context, token, route string, s checker.Submission, through []*process, insist bool) {
	key := ""
	if insist {
		key = s.Key
	}
	path, header, body := "/in/"+route, fixture.GitHubHeaders("push", key, []byte(s.Payload)), s.Payload
	if route == outbox {
		path, header = "/v1/events", http.Header{"Authorization": {"Bearer " + token}}
		body = fmt.Sprintf(`{"type": "chaos", "tenant": %q, "subject": %q, "idempotency_key": %q, "payload": %s}`, s.Tenant, s.Subject, key, s.Payload)
	}
	for s.Answer != checker.Accepted {
		if w.post(ctx, through, path, header, body, nil) {
			s.Answer = checker.Accepted
		} else if !insist || !pause.For(ctx, w.slowed(200*time.Millisecond)) {
			break
		}
	}
	w.submitted(s)
}

// balance is a load balancer, which leaves a replica alone from when it has not answered until its health check does.
func balance(replicas []*process) *process {
	healthy := slices.DeleteFunc(slices.Clone(replicas), func(p *process) bool { return p.down.Load() })
	if len(healthy) == 0 {
		healthy = replicas
	}
	return healthy[rand.N(len(healthy))]
}

func (w *world) checkHealth(replica *process) {
	if replica.down.Swap(true) {
		return
	}
	defer replica.down.Store(false)
	for ctx := w.t.Context(); pause.For(ctx, 200*time.Millisecond); {
		request, _ := http.NewRequestWithContext(ctx, http.MethodGet, replica.url+"/readyz", nil) // A request to it has been made already.
		if response, err := w.client.Do(request); err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK {
			return
		}
	}
}

// post asks one of the replicas, and reports whether it answered with a 2xx.
func (w *world) post(ctx context.Context, through []*process, path string, header http.Header, body string, answer any) bool {
	replica := balance(through)
	request, err := http.NewRequestWithContext(context.WithoutCancel(ctx), http.MethodPost, replica.url+path, strings.NewReader(body))
	if err != nil {
		panic(err)
	}
	if request.Header = header.Clone(); header == nil {
		request.Header = http.Header{"Authorization": {"Bearer " + fixture.AdminToken}}
	}
	response, err := w.client.Do(request)
	if err != nil {
		go w.checkHealth(replica)
		return false
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	succeeded := response.StatusCode/100 == 2
	if !succeeded && !slices.Contains([]int{http.StatusConflict, http.StatusServiceUnavailable}, response.StatusCode) {
		w.surprise("%s answered %d: %s", path, response.StatusCode, bytes.TrimSpace(text))
	}
	return err == nil && succeeded && (answer == nil || json.Unmarshal(text, answer) == nil)
}

// newTransaction returns its events. In a keyspace they have the first one's tenant as their shard key, if it has one, so
// some are staged at their homes and some are not.
func (w *world) newTransaction() (events []checker.Submission) {
	for i := range 1 + rand.N(3) {
		s := w.newSubmission(outbox, "")
		if i > 0 {
			s.After, s.ShardKey = events[i-1].Key, events[0].ShardKey
		} else if w.keyspace != nil {
			s.ShardKey = cmp.Or(s.Tenant, "nobody")
		}
		events = append(events, s)
	}
	return events
}

// emitInTransaction is an application in any language. Its transactions overlap, and some are rolled back.
func (w *world) emitInTransaction(events []checker.Submission) checker.Answer {
	ctx, cancel := context.WithTimeout(w.t.Context(), time.Minute)
	defer cancel()
	tx, err := w.SQL.BeginTx(ctx, nil)
	if err != nil {
		return checker.RolledBack
	}
	for i := 0; i < len(events) && err == nil; i++ {
		events[i].Began = time.Now()
		err = w.stage(ctx, tx, &events[i])
		time.Sleep(rand.N(200 * time.Millisecond))
	}
	answer := checker.Unknown
	if err != nil || rand.N(4) == 0 {
		answer, _ = checker.RolledBack, tx.Rollback() // If that fails, the connection has gone and the transaction with it.
	} else if tx.Commit() == nil {
		answer = checker.Accepted
	}
	for _, s := range events {
		s.Answer = answer
		w.submitted(s)
	}
	return answer
}

// stage also writes a row of the application's own in a keyspace, to show that the two commit on one shard.
func (w *world) stage(ctx context.Context, tx *sql.Tx, s *checker.Submission) error {
	if w.keyspace == nil {
		_, err := tx.ExecContext(ctx, w.Bind("INSERT INTO waybill_outbox (type, payload) VALUES ('chaos', ?)"), s.Payload)
		return err
	}
	s.Queues = append([]string{checker.Ledger}, s.Queues...)
	if _, err := tx.ExecContext(ctx, "INSERT INTO ledger (shard_key, line) VALUES (?, ?)", s.ShardKey, s.Key); err != nil {
		return err
	}
	_, err := tx.ExecContext(ctx, "INSERT INTO waybill_outbox (shard_key, type, tenant, subject, payload) VALUES (?, 'chaos', ?, ?, ?)",
		s.ShardKey, s.Tenant, s.Subject, s.Payload)
	return err
}
