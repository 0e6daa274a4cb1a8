package cli

import (
	"context"
	"fmt"

	"github.com/waybillhq/waybill/internal/base/terminal"
	"github.com/waybillhq/waybill/pkg/api/wire"
)

type queuesCommand struct {
	List     listQueues    `cmd:"" default:"1" help:"List the queues. For their backlogs, see waybill status."`
	Show     showQueue     `cmd:"" help:"Show a queue with its counts."`
	Pause    pauseQueue    `cmd:"" help:"Keep taking events, and hand none out."`
	Resume   resumeQueue   `cmd:"" help:"Undo a pause, and end a hold."`
	Attempts queueAttempts `cmd:"" help:"List a queue's attempts, newest first."`
}

type queueArgument struct {
	Queue string `arg:"" help:"The name of a source or a consumer, or a subscription's id or name."`
}

// queueName is what a queueArgument stands for.
type queueName string

// ProvideName is called by the parser for each Run that takes a queueName.
func (a queueArgument) ProvideName(ctx context.Context, s *session) (queueName, error) {
	name, err := s.findQueue(ctx, a.Queue)
	return queueName(name), err
}

type listQueues struct{}

func (listQueues) Run(ctx context.Context, s *session) error {
	nameOf := func(queue wire.Queue) string { return queue.Name }
	return printWithStates(ctx, s, s.api.ListQueues, wire.Paging{}, nameOf, func(states queueStates, queue wire.Queue) row {
		return row{
			{"NAME", queue.Name}, {"KIND", queue.Kind}, {"TENANT", short(queue.Tenant)}, {"MODE", queue.Mode},
			{"STATE", states.of(queue.Name, false, orZero(queue.Paused))}, {"URL", short(orZero(queue.URL))},
		}
	})
}

type showQueue struct{ queueArgument }

func (showQueue) Run(ctx context.Context, s *session, name queueName) error {
	if _, err := s.api.GetQueue(ctx, string(name)); err != nil {
		return err
	}
	answer := s.lastAnswer
	if _, err := s.api.CountDeliveries(ctx, string(name)); err != nil {
		return err
	}
	return s.printObject(withMember(answer, "counts", s.lastAnswer))
}

type pauseQueue struct{ queueArgument }

func (c pauseQueue) Run(ctx context.Context, s *session, name queueName) error {
	if _, err := s.api.PauseQueue(ctx, string(name)); err != nil {
		return err
	}
	return s.print(s.lastAnswer, terminal.Line(c.Queue+" is paused."))
}

type resumeQueue struct{ queueArgument }

func (c resumeQueue) Run(ctx context.Context, s *session, name queueName) error {
	if _, err := s.api.ResumeQueue(ctx, string(name)); err != nil {
		return err
	}
	return s.print(s.lastAnswer, terminal.Line(c.Queue+" is resumed."))
}

func attemptRow(a wire.Attempt) row {
	return row{
		{"ENDED", timeText(a.EndedAt)}, {"DELIVERY", a.DeliveryID}, {"ATTEMPT", fmt.Sprint(a.Number)},
		{"OUTCOME", a.Outcome}, {"STATUS", numberText(float64(a.Status))}, {"MS", numberText(a.DurationMS)},
		{"ERROR", short(a.Error)}, {"RESPONSE", short(a.Response)},
	}
}

type queueAttempts struct {
	queueArgument
	limitFlag
}

func (c queueAttempts) Run(ctx context.Context, s *session, name queueName) error {
	return printList(ctx, s, s.api.ListAttempts, wire.AttemptQuery{Queue: string(name)}, c.Limit, attemptRow)
}

type forceFlag struct {
	Force bool `help:"Delete it even if it has unfinished deliveries or dead letters, which cannot be replayed afterwards."`
}

// delete removes a source, a subscription or a consumer, unless its queue has deliveries that would be lost.
func (f forceFlag) delete(
	ctx context.Context, s *session, name string, remove func(context.Context, string) error,
) error {
	if !f.Force {
		counts, err := s.api.CountDeliveries(ctx, name)
		if err != nil {
			return err
		}
		for _, count := range byState(counts) {
			if count.n > 0 {
				return fmt.Errorf("%s has deliveries that would be lost (%d %s); add --force to delete it even so",
					name, count.n, count.state)
			}
		}
	}
	return s.confirm(remove(ctx, name), name+" is deleted.")
}

type stateCount struct {
	state string
	n     int
}

func byState(c wire.Counts) []stateCount {
	return []stateCount{
		{"pending", c.Pending}, {"leased", c.Leased}, {"scheduled", c.Scheduled},
		{"blocked", c.Blocked}, {"dead", c.Dead},
	}
}
