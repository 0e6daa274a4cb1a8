// Command subject is the program that the scenarios drive. Package sdks describes it.
package main

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/waybillhq/waybill/pkg/api/client"
	"github.com/waybillhq/waybill/pkg/api/wire"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	c := client.New(os.Getenv("WAYBILL_SERVER"), client.Options{Token: os.Getenv("WAYBILL_TOKEN")})
	number := func(i int) int {
		n, _ := strconv.Atoi(os.Args[i])
		return n
	}
	ms := func(i int) time.Duration { return time.Duration(number(i)) * time.Millisecond }
	var err error
	switch name := os.Args[2]; os.Args[1] {
	case "work":
		err = c.Work(ctx, name, work, client.WorkOptions{Concurrency: number(3), Lease: ms(4), DrainTimeout: ms(5)})
	case "route":
		err = c.Work(ctx, name, patterns(os.Args[3:]...).Handle, client.WorkOptions{})
	case "consume":
		err = c.Consume(ctx, name, consume, client.ConsumeOptions{BatchSize: number(3), Lease: ms(4), DrainTimeout: ms(5)})
	case "call":
		err = call(ctx, c, name)
	}
	if problem, ok := errors.AsType[*wire.Problem](err); ok {
		fmt.Println("problem", problem.Status, problem.Code)
		os.Exit(1)
	} else if err != nil {
		log.Fatal(err)
	}
}

func hold(ctx context.Context, name string) error {
	for {
		if _, err := os.Stat(name); err == nil {
			fmt.Println("end", name)
			return nil
		}
		select {
		case <-time.After(50 * time.Millisecond):
		case <-ctx.Done():
			if errors.Is(context.Cause(ctx), client.ErrLeaseLost) {
				fmt.Println("lost", name)
			} else if errors.Is(context.Cause(ctx), client.ErrShutdown) {
				fmt.Println("shutdown", name)
			}
			return ctx.Err()
		}
	}
}

func work(ctx context.Context, d wire.Claimed) error {
	fmt.Println("start", d.Event.Subject, d.Attempt)
	return handlers.Handle(ctx, d)
}

var handlers = client.Router{
	"hold": func(ctx context.Context, d wire.Claimed) error { return hold(ctx, d.Event.Subject) },
	"stubborn": func(context.Context, wire.Claimed) error {
		time.Sleep(time.Hour)
		return nil
	},
	"flaky": func(_ context.Context, d wire.Claimed) error {
		if d.Attempt == 1 {
			return errors.New("boom \x00\x1b" + strings.Repeat("é", 10_000))
		}
		return nil
	},
	"retry":     func(context.Context, wire.Claimed) error { return client.RetryIn(time.Hour, errors.New("later")) },
	"permanent": func(context.Context, wire.Claimed) error { return client.Permanent(errors.New("never")) },
	"snooze":    func(context.Context, wire.Claimed) error { return client.Snooze(time.Hour) },
	"huge": func(ctx context.Context, _ wire.Claimed) error {
		return client.SetResult(ctx, strings.Repeat("x", 70_000))
	},
	"not-json": func(ctx context.Context, _ wire.Claimed) error { return client.SetResult(ctx, func() {}) },
	"echo":     func(ctx context.Context, d wire.Claimed) error { return client.SetResult(ctx, d.Event.Payload) },
	"digest": func(ctx context.Context, d wire.Claimed) error {
		return client.SetResult(ctx, fmt.Sprintf("%x", sha256.Sum256(d.Event.PayloadBase64)))
	},
	"progress": func(ctx context.Context, d wire.Claimed) error {
		if err := client.ReportProgress(ctx, wire.JobProgress{Done: 1, Total: 2, Message: "half"}); err != nil {
			return err
		}
		return errors.Join(hold(ctx, d.Event.Subject), client.SetResult(ctx, "whole"))
	},
	"chatty": func(ctx context.Context, d wire.Claimed) error {
		progress := wire.JobProgress{Done: 1, Total: -1, Message: "\x00\xff" + strings.Repeat("é", 1000)}
		for client.ReportProgress(ctx, progress) == nil {
			time.Sleep(50 * time.Millisecond)
		}
		return hold(ctx, d.Event.Subject)
	},
}

// patterns has handlers whose result is their own name.
func patterns(names ...string) client.Router {
	router := client.Router{}
	for _, name := range names {
		router[name] = func(ctx context.Context, _ wire.Claimed) error { return client.SetResult(ctx, name) }
	}
	return router
}

func consume(ctx context.Context, batch wire.EventBatch) error {
	for _, event := range batch.Events {
		switch event.Type {
		case "permanent":
			return client.Permanent(errors.New("never"))
		case "hold":
			fmt.Println("start", event.Subject, batch.Attempt)
			if err := hold(ctx, event.Subject); err != nil {
				return err
			}
		}
	}
	for _, event := range batch.Events {
		fmt.Println("event", event.Subject, string(event.PayloadBase64), "of", len(batch.Events))
	}
	return nil
}

func call(ctx context.Context, c *client.Client, queue string) error {
	echo := wire.NewJob{Type: "echo", Payload: json.RawMessage(`[9007199254740993,"é"]`), Key: "one"}
	first, err := c.Enqueue(ctx, queue, echo)
	if err != nil {
		return err
	}
	batch, err := c.EnqueueBatch(ctx, queue, []wire.NewJob{
		echo, {Type: "digest", PayloadBase64: []byte{0, 255}}, {Type: "permanent"},
		{Type: "echo", Delay: wire.Duration(time.Hour)}, {Type: "echo", RunAt: time.Now().Add(time.Hour)},
	})
	if err != nil {
		return err
	}
	fmt.Println("duplicate", batch.Jobs[0].Duplicate && batch.Jobs[0].ID == first.ID)
	for _, job := range batch.Jobs[:3] {
		result, err := c.WaitForResult(ctx, job.ID)
		if failure, ok := errors.AsType[*client.JobError](err); ok {
			fmt.Println("job", failure.Job.State)
		} else {
			fmt.Println("result", string(result))
		}
	}
	soon, cancel := context.WithTimeout(ctx, 100*time.Millisecond)
	defer cancel()
	if _, err := c.WaitForResult(soon, batch.Jobs[3].ID); errors.Is(err, context.DeadlineExceeded) {
		fmt.Println("timeout")
	}
	var states []string
	query := wire.DeliveryQuery{Queue: queue, Paging: wire.Paging{Limit: 2}}
	for delivery, err := range client.All(ctx, c.ListDeliveries, query) {
		if err != nil {
			return err
		}
		states = append(states, delivery.State)
	}
	fmt.Println("states", strings.Join(states, " "))
	discarded, err := c.DiscardDeadLetters(ctx, queue, wire.Replay{}, nil)
	if err != nil {
		return err
	}
	fmt.Println("discarded", discarded.Queued)
	emitted, err := c.Emit(ctx, wire.NewEvent{Type: "bytes", PayloadBase64: []byte{0, 255}})
	if err != nil {
		return err
	}
	event, err := c.GetEvent(ctx, emitted.ID, "")
	if err != nil {
		return err
	}
	fmt.Printf("payload %x\n", event.PayloadBase64)
	_, err = c.Receive(ctx, queue, nil, []byte("{}"))
	if err != nil {
		return err
	}
	_, err = c.GetQueue(ctx, "no/such")
	return err
}
