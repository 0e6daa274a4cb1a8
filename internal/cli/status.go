package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/base/terminal"
	"github.com/waybillhq/waybill/internal/telemetry/system"
	"github.com/waybillhq/waybill/pkg/api/client"
	"github.com/waybillhq/waybill/pkg/api/wire"
)

type statusCommand struct{}

func (statusCommand) Run(ctx context.Context, s *session) error {
	status, err := s.api.Status(ctx)
	if err != nil {
		return err
	}
	answer := s.lastAnswer
	var consumers wire.Page[item[wire.Consumer]]
	if status.System != nil { // A tenant's key sees neither the system nor the consumers.
		if consumers, err = client.Collect(ctx, withJSON(s, s.api.ListConsumers), wire.Paging{}, 0); err != nil {
			return err
		}
		answer = withMember(answer, "consumers", jsonArray(consumers.Items))
	}
	if s.json {
		return s.writeLine(string(answer))
	}
	if status.System != nil {
		if err := terminal.Table(s.stdout, systemLines(status)); err != nil {
			return err
		}
		fmt.Fprintln(s.stdout)
	}
	if err := s.writeConcerns(status); err != nil {
		return err
	}
	if err := s.writeBacklogs(ctx, status); err != nil || len(consumers.Items) == 0 {
		return err
	}
	states, err := s.queueStates(ctx, slicex.Map(consumers.Items, func(c item[wire.Consumer]) string { return c.value.Name }))
	if err != nil {
		return err
	}
	fmt.Fprintln(s.stdout)
	return printPage(s, consumers, states.consumerRow)
}

func systemLines(status wire.Overview) [][]string {
	schema := fmt.Sprint("version ", status.System.SchemaVersion)
	if missing := status.System.MissingIndexes; len(missing) > 0 {
		schema += ", without " + strings.Join(slicex.Map(missing, func(i wire.Index) string { return i.Name }), ", ")
	}
	var late []string
	for _, sweep := range status.System.Sweeps {
		if sweep.Late {
			late = append(late, sweep.Name+" ("+cmp.Or(secondsText(sweep.BehindSeconds), "waiting for an index")+")")
		}
	}
	reaper := "keeping up"
	if len(late) > 0 {
		reaper = "behind on " + strings.Join(late, ", ")
	}
	staged, rejected := humanize.Comma(int64(status.Staged)), humanize.Comma(int64(status.Rejected))
	return append([][]string{
		{"Waybill", status.System.Version + " on " + status.System.Dialect},
		{"Schema", schema},
		{"Reaper", reaper},
		{"Outbox", staged + " staged, " + rejected + " set aside"},
	}, trackingLines(status.System.Tracking)...)
}

func trackingLines(tables []wire.TrackedTable) (lines [][]string) {
	if len(tables) == 0 {
		return nil
	}
	well := 0
	for _, table := range tables {
		if table.State == string(system.TrackedOK) {
			well++
			continue
		}
		lines = append(lines, []string{"  " + table.State, fmt.Sprintf("%q: %s", table.Table, table.Detail)},
			[]string{"  remedy", table.Remedy})
	}
	return append([][]string{{"Tracking", fmt.Sprintf("%d of %d tables ok", well, len(tables))}}, lines...)
}

func (s *session) writeConcerns(status wire.Overview) error {
	const most = 20
	total := 0
	for _, n := range status.ConcernCounts {
		total += n
	}
	for _, c := range status.Concerns[:min(len(status.Concerns), most)] {
		what := c.Kind
		if c.DeadLetters > 0 {
			what = english.Plural(c.DeadLetters, "dead letter", "")
		}
		name := c.QueueKind + " " + c.Queue
		if c.Label != c.Queue {
			name += fmt.Sprintf(" (%s)", c.Label)
		}
		if c.Tenant != "" {
			name += " of " + c.Tenant
		}
		fmt.Fprintln(s.stdout, terminal.Line(fmt.Sprintf("%s: %s since %s", name, what, timeText(c.Since))))
		if c.Error != "" {
			fmt.Fprintln(s.stdout, "  "+terminal.Line(c.Error))
		}
		fmt.Fprintln(s.stdout, "  "+terminal.Line(c.Remedy))
	}
	switch {
	case total > most:
		rest := humanize.Comma(int64(total - most))
		return s.writeLine("And " + rest + " more; the console and GET /v1/concerns list them all.\n")
	case total > 0:
		return s.writeLine("")
	}
	return nil
}

func (s *session) writeBacklogs(ctx context.Context, status wire.Overview) error {
	const most = 50
	if len(status.Queues) == 0 {
		return s.writeLine("No delivery is waiting or dead.")
	}
	if len(status.Queues) > most || status.Partial {
		defer s.remark("More queues have a backlog than are shown here.")
	}
	shown := status.Queues[:min(len(status.Queues), most)]
	states, err := s.queueStates(ctx, slicex.Map(shown, func(backlog wire.Backlog) string { return backlog.Queue }))
	if err != nil {
		return err
	}
	var rows []row
	for _, backlog := range shown {
		subscription, found := s.subscriptionOf(ctx, backlog.Queue)
		state := states.of(backlog.Queue, found && !subscription.Enabled, backlog.Paused)
		rows = append(rows, backlogRow(backlog, subscription.Name, state))
	}
	return s.writeTable(append(rows, backlogRow(status.Total, "", "")))
}

func backlogRow(backlog wire.Backlog, name, state string) row {
	cells := row{
		{"QUEUE", cmp.Or(backlog.Queue, "(total)")}, {"NAME", terminal.Cut(name, 32)},
		{"TENANT", short(backlog.Tenant)}, {"STATE", state},
	}
	for _, count := range byState(backlog.Counts) {
		text := humanize.Comma(int64(count.n))
		if slices.Contains(backlog.AtLeast, count.state) {
			text += "+"
		}
		cells = append(cells, cell{strings.ToUpper(count.state), text})
	}
	return append(cells, cell{"OLDEST WAIT", secondsText(backlog.OldestWaitSeconds)})
}
