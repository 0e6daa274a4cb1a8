package cli

import (
	"context"

	"github.com/waybillhq/waybill/internal/base/terminal"
	"github.com/waybillhq/waybill/pkg/api/wire"
)

type schedulesCommand struct {
	List   listSchedules  `cmd:"" default:"1" help:"List the schedules, with their next and last runs."`
	Show   showSchedule   `cmd:"" help:"Show a schedule, with its next ticks and its payload."`
	Put    putSchedule    `cmd:"" aliases:"create" help:"Create a schedule, or replace its options."`
	Pause  pauseSchedule  `cmd:"" help:"Stop a schedule's ticks."`
	Resume resumeSchedule `cmd:"" help:"Undo a pause, from the next tick on."`
	RunNow runSchedule    `cmd:"" name:"run" help:"Add a schedule's job now, and print its id."`
	Delete deleteSchedule `cmd:"" help:"Delete a schedule. The jobs that it has added stay."`
}

type listSchedules struct{}

func (listSchedules) Run(ctx context.Context, s *session) error {
	return printList(ctx, s, s.api.ListSchedules, wire.Paging{}, 0, func(schedule wire.Schedule) row {
		return row{
			{"SCHEDULE", schedule.Name}, {"CRON", short(schedule.Cron)}, {"TIME ZONE", schedule.Timezone},
			{"QUEUE", schedule.Queue}, {"STATE", schedule.State}, {"NEXT RUN", timeText(schedule.NextRunAt)},
			{"LAST RUN", timeText(schedule.LastRunAt)}, {"ERROR", short(schedule.Error)},
		}
	})
}

type showSchedule struct{ nameArgument }

func (c showSchedule) Run(ctx context.Context, s *session) error {
	return s.showSchedule(s.api.GetSchedule(ctx, c.Name))
}

// showSchedule is show for an answer that holds a payload, which it prints whole.
func (s *session) showSchedule(schedule wire.Schedule, err error) error {
	if err != nil {
		return err
	}
	if err := s.printObject(s.lastAnswer, "payload"); err != nil || s.json {
		return err
	}
	return s.writeDocument("Payload", schedule.Payload)
}

type putSchedule struct {
	nameArgument
	Cron             string `required:"" help:"Five fields in quotes, like '30 2 * * *', or @daily, or '@every 10m'."`
	Timezone         string `placeholder:"ZONE" help:"Like Europe/Berlin. The default is UTC."`
	Queue            string `required:"" help:"The queue that gets the jobs."`
	Type             string `help:"Of each job. The default is the queue's name."`
	Payload          string `placeholder:"JSON" help:"Of each job. The default is {}."`
	File             string `placeholder:"FILE" help:"Read the payload from a file, or from standard input for -."`
	ContentType      string `help:"With this, the payload need not be JSON."`
	Tenant           string `help:"Whom each job is for."`
	Priority         int    `placeholder:"N" help:"Of each job. The highest goes first."`
	Missed           string `placeholder:"POLICY" help:"Which ticks get a job after an outage: latest, the default, all or skip."`
	SkipIfUnfinished bool   `help:"Give a tick no job while the last one is unfinished."`
}

func (c putSchedule) Run(ctx context.Context, s *session) error {
	payload, contentType, err := readPayload(c.Payload, c.File, c.ContentType)
	if err != nil {
		return err
	}
	return s.showSchedule(s.api.PutSchedule(ctx, c.Name, wire.ScheduleOptions{
		Cron: c.Cron, Timezone: c.Timezone, Queue: c.Queue, Type: c.Type, PayloadBase64: payload, ContentType: contentType,
		Tenant: c.Tenant, Priority: c.Priority, Missed: c.Missed, SkipIfUnfinished: c.SkipIfUnfinished,
	}))
}

type pauseSchedule struct{ nameArgument }

func (c pauseSchedule) Run(ctx context.Context, s *session) error {
	_, err := s.api.PauseSchedule(ctx, c.Name)
	if err != nil {
		return err
	}
	return s.print(s.lastAnswer, terminal.Line(c.Name)+" is paused.")
}

type resumeSchedule struct{ nameArgument }

func (c resumeSchedule) Run(ctx context.Context, s *session) error {
	schedule, err := s.api.ResumeSchedule(ctx, c.Name)
	if err != nil {
		return err
	}
	return s.print(s.lastAnswer, terminal.Line(c.Name)+" next runs at "+timeText(schedule.NextRunAt)+".")
}

type runSchedule struct{ nameArgument }

func (c runSchedule) Run(ctx context.Context, s *session) error {
	job, err := s.api.RunSchedule(ctx, c.Name)
	if err != nil {
		return err
	}
	return s.print(s.lastAnswer, terminal.Line(job.ID))
}

type deleteSchedule struct{ nameArgument }

func (c deleteSchedule) Run(ctx context.Context, s *session) error {
	return s.confirm(s.api.DeleteSchedule(ctx, c.Name), c.Name+" is deleted.")
}
