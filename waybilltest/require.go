package waybilltest

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/routing"
	"github.com/waybillhq/waybill/pkg/job"
)

// Job is an unfinished job.
type Job struct {
	Event    waybill.Event
	Delivery waybill.Delivery
}

// Enqueued returns a queue's unfinished jobs of a type, oldest first. Here and below, a type may be "mail.*" or "*".
func (c *Client) Enqueued(queue, jobType string) (jobs []Job) {
	c.t.Helper()
	deliveries := all(c.t, func(page waybill.PageOptions) (waybill.Page[waybill.Delivery], error) {
		return c.ListDeliveries(c.t.Context(), waybill.DeliveryFilter{Queue: queue, PageOptions: page})
	})
	for _, delivery := range deliveries {
		if !delivery.State.Finished() && (routing.Patterns{jobType}).Match(delivery.EventType) {
			event, err := c.GetEvent(c.t.Context(), delivery.EventID)
			must(c.t, err)
			jobs = append(jobs, Job{event, delivery})
		}
	}
	return jobs
}

// RequireEnqueued fails the test unless a queue has exactly one unfinished job of a type, and returns that.
func (c *Client) RequireEnqueued(queue, jobType string) Job {
	c.t.Helper()
	return c.requireJobs(1, queue, jobType)[0]
}

// RequireNotEnqueued fails the test if a queue has an unfinished job of a type.
func (c *Client) RequireNotEnqueued(queue, jobType string) {
	c.t.Helper()
	c.requireJobs(0, queue, jobType)
}

func (c *Client) requireJobs(n int, queue, jobType string) []Job {
	c.t.Helper()
	jobs := c.Enqueued(queue, jobType)
	if len(jobs) != n {
		others := slicex.Map(c.Enqueued(queue, "*"), func(j Job) waybill.Event { return j.Event })
		c.t.Fatalf("want %d unfinished of the type %q in the queue %s, and found %d; it has:%s",
			n, jobType, queue, len(jobs), listOf(others))
	}
	return jobs
}

// RequireJobs fails the test unless the unfinished jobs of a type have exactly those arguments, in that order.
// For a [job.WithResult], pass its Type().
func RequireJobs[Args any](c *Client, jobType job.Type[Args], want ...Args) {
	c.t.Helper()
	var got []Args
	for _, j := range c.Enqueued(jobType.Queue, jobType.Name) {
		args, err := jobType.Args(j.Event)
		must(c.t, err)
		got = append(got, args)
	}
	// What is wanted makes the same trip through JSON, which drops such things as a time's monotonic reading.
	want = slicex.Map(want, func(args Args) Args {
		event, err := jobType.Event(args, job.Options{})
		must(c.t, err)
		args, err = jobType.Args(waybill.Event{Payload: event.Payload})
		must(c.t, err)
		return args
	})
	if !slices.EqualFunc(got, want, func(a, b Args) bool { return reflect.DeepEqual(a, b) }) {
		c.t.Fatalf("the unfinished jobs of the type %q differ:\nwant %+v\n got %+v", jobType.Name, want, got)
	}
}

// Emitted returns the committed outbox events of a type, in order.
func (c *Client) Emitted(eventType string) []waybill.Event {
	c.t.Helper()
	return all(c.t, func(page waybill.PageOptions) (waybill.Page[waybill.Event], error) {
		return c.ListEvents(c.t.Context(), waybill.EventFilter{Type: eventType, PageOptions: page})
	})
}

// RequireEmitted fails the test unless exactly one event of a type has been emitted, and returns that.
func (c *Client) RequireEmitted(eventType string) waybill.Event {
	c.t.Helper()
	return c.requireEvents(1, eventType)[0]
}

// RequireNotEmitted fails the test if an event of a type has been emitted.
func (c *Client) RequireNotEmitted(eventType string) {
	c.t.Helper()
	c.requireEvents(0, eventType)
}

func (c *Client) requireEvents(n int, eventType string) []waybill.Event {
	c.t.Helper()
	events := c.Emitted(eventType)
	if len(events) != n {
		c.t.Fatalf("want %d emitted of the type %q, and found %d; the outbox has:%s",
			n, eventType, len(events), listOf(c.Emitted("*")))
	}
	return events
}

func listOf(events []waybill.Event) string {
	const shown = 20
	if len(events) == 0 {
		return " nothing"
	}
	var text strings.Builder
	for _, event := range events[:min(len(events), shown)] {
		fmt.Fprintf(&text, "\n\t%q %#.200q", event.Type, event.Payload)
	}
	if len(events) > shown {
		fmt.Fprintf(&text, "\n\tand %d more", len(events)-shown)
	}
	return text.String()
}
