package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"time"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/database"
)

const pagesTarget = 1.3

// site is a table with its handler, and a session of the console.
type site struct {
	handler http.Handler
	cookie  string
	event   waybill.EventID
}

// benchPages compares a scrape and each page of the console on two databases with the same live work, of which one also has
// 1,000,000 finished deliveries. It then gives that one 10,000 subscriptions with a backlog each.
func benchPages(ctx context.Context, dialect database.Dialect) error {
	return withTables(ctx, dialect, 2, func(t []*table) error {
		if err := errors.Join(t[1].fill(ctx, waybill.Completed, 1_000_000), t[1].analyze(ctx)); err != nil {
			return err
		}
		empty, emptyErr := t[0].newSite(ctx)
		full, fullErr := t[1].newSite(ctx)
		if err := errors.Join(emptyErr, fullErr); err != nil {
			return err
		}
		for _, path := range []string{
			"/metrics", "/console/", "/console/queues", "/console/queues/" + queue, "/console/events", "/console/events/EVENT",
			"/console/dead", "/console/subscriptions", "/console/consumers", "/console/system",
		} {
			times, _, err := timePage(ctx, path, 100, empty, full)
			if err != nil {
				return err
			}
			ratio := float64(times[1]) / float64(times[0])
			fmt.Printf("%-8s %-24s %.1f ms with 1,000,000 finished against %.1f ms with none, ratio %.2f, target %.1f: %s\n",
				dialect, path, milliseconds(times[1]), milliseconds(times[0]), ratio, pagesTarget, verdict(ratio <= pagesTarget))
		}
		if err := t[1].addBusySubscriptions(ctx, 10_000); err != nil {
			return err
		}
		times, bodies, err := timePage(ctx, "/metrics", 9, empty, full)
		if err != nil {
			return err
		}
		few, many := strings.Count(bodies[0], "\nwaybill_"), strings.Count(bodies[1], "\nwaybill_")
		fmt.Printf("%-8s /metrics with 10,000 subscriptions that have a backlog: %.0f ms, %d series against %d with one: %s\n",
			dialect, milliseconds(times[1]), many, few, verdict(many <= few))
		return nil
	})
}

func (t *table) newSite(ctx context.Context) (s site, err error) {
	_, consumerErr := t.client.PutConsumer(ctx, "consumer", waybill.ConsumerOptions{})
	_, enqueueErr := t.client.EnqueueMany(ctx, queue, make([]waybill.NewEvent, 200))
	claimed, claimErr := t.client.Claim(ctx, queue, waybill.ClaimOptions{Max: 60})
	err = errors.Join(consumerErr, enqueueErr, claimErr, t.addBusySubscriptions(ctx, 1))
	for _, c := range claimed {
		s.event, err = c.Event.ID, errors.Join(err, t.client.Fail(ctx, waybill.Failure{Lease: c.Lease, Permanent: true}))
	}
	if err != nil {
		return s, err
	}
	if s.handler, err = t.client.Handler(waybill.APIOptions{AdminToken: "bench"}); err != nil {
		return s, err
	}
	login, answer := httptest.NewRequestWithContext(ctx, http.MethodPost, "/console/login", strings.NewReader("token=bench")), httptest.NewRecorder()
	login.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	s.handler.ServeHTTP(answer, login)
	s.cookie, _, _ = strings.Cut(answer.Header().Get("Set-Cookie"), ";")
	return s, nil
}

func (t *table) addBusySubscriptions(ctx context.Context, n int) error {
	for range n {
		if _, _, err := t.client.CreateSubscription(ctx, waybill.SubscriptionOptions{}); err != nil {
			return err
		}
	}
	ids, err := t.client.Emit(ctx, waybill.OutboxEvent{Type: "bench"})
	if err == nil {
		_, err = t.client.GetEvent(ctx, ids[0]) // It relays.
	}
	return err
}

// timePage takes turns between the sites, and returns each one's median and last answer.
func timePage(ctx context.Context, path string, n int, sites ...site) (medians []time.Duration, bodies []string, _ error) {
	times, bodies := make([][]time.Duration, len(sites)), make([]string, len(sites))
	for range n {
		for i, s := range sites {
			request := httptest.NewRequestWithContext(ctx, http.MethodGet, strings.Replace(path, "EVENT", s.event.String(), 1), nil)
			request.Header = http.Header{"Cookie": {s.cookie}, "Authorization": {"Bearer bench"}}
			answer, began := httptest.NewRecorder(), time.Now()
			s.handler.ServeHTTP(answer, request)
			if times[i], bodies[i] = append(times[i], time.Since(began)), answer.Body.String(); answer.Code != http.StatusOK {
				return nil, nil, fmt.Errorf("%s answered %d", path, answer.Code)
			}
		}
	}
	for _, samples := range times {
		medians = append(medians, median(samples))
	}
	return medians, bodies, nil
}
