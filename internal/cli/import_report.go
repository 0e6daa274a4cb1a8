package cli

import (
	"fmt"
	"strings"

	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/base/terminal"
	"github.com/waybillhq/waybill/internal/cli/svix"
)

func (call *invocation) writeImport(report svix.Report) error {
	if call.json {
		return writeJSON(call.stdout, report)
	}
	for _, rows := range importTables(report) {
		if len(rows) == 0 {
			continue
		}
		if err := call.writeTable(rows); err != nil {
			return err
		}
		if err := call.writeLine(""); err != nil {
			return err
		}
	}
	subjects := report.Subjects()
	text := groupRemarks("Note", subjects, func(s svix.Subject) []string { return s.Notes }) +
		groupRemarks("Problem", subjects, func(s svix.Subject) []string { return s.Problems }) +
		tally("Event types", slicex.Map(report.EventTypes, func(t svix.EventType) svix.Action { return t.Action })) + "\n" +
		tally("Endpoints", slicex.Map(report.Endpoints, func(e svix.Endpoint) svix.Action { return e.Action }))
	if report.DryRun {
		text += "\nThis was a dry run: it says what an import would do, and has changed nothing."
	}
	return call.writeLine(text)
}

func importTables(report svix.Report) [][]row {
	return [][]row{
		slicex.Map(report.EventTypes, func(t svix.EventType) row {
			return row{{"EVENT TYPE", t.Name}, {"RESULT", outcomeText(t.Outcome)}}
		}),
		slicex.Map(report.Applications, func(app svix.Application) row {
			return row{{"APPLICATION", app.ID}, {"TENANT", app.Tenant}, {"NAME", short(app.Name)}}
		}),
		slicex.Map(report.Endpoints, func(e svix.Endpoint) row {
			return row{
				{"ENDPOINT", e.ID}, {"TENANT", e.Tenant}, {"NAME", short(e.Name)}, {"SUBSCRIPTION", e.Subscription},
				{"STATE", importedState(e)}, {"RESULT", outcomeText(e.Outcome)},
			}
		}),
	}
}

func outcomeText(outcome svix.Outcome) string {
	if outcome.Action == svix.Changed {
		return "changed " + strings.Join(outcome.Changes, ", ")
	}
	return string(outcome.Action)
}

func importedState(e svix.Endpoint) string {
	switch {
	case e.Enabled:
		return "enabled"
	case e.Action == svix.Failed && e.Subscription == "":
		return ""
	}
	return "disabled"
}

// groupRemarks writes each remark once, above all that it is about, since thousands of endpoints can share one.
func groupRemarks(heading string, subjects []svix.Subject, remarksOn func(svix.Subject) []string) string {
	var remarks []string
	labels := map[string][]string{}
	for _, subject := range subjects {
		for _, remark := range remarksOn(subject) {
			if labels[remark] == nil {
				remarks = append(remarks, remark)
			}
			labels[remark] = append(labels[remark], terminal.Line(subject.Label))
		}
	}
	var text strings.Builder
	for _, remark := range remarks {
		fmt.Fprintf(&text, "%s: %s.\n  %s\n\n", heading, terminal.Line(remark), strings.Join(labels[remark], "\n  "))
	}
	return text.String()
}

func tally(what string, actions []svix.Action) string {
	n := map[svix.Action]int{}
	for _, action := range actions {
		n[action]++
	}
	return fmt.Sprintf("%s: %d created, %d changed, %d unchanged, %d failed.",
		what, n[svix.Created], n[svix.Changed], n[svix.Unchanged], n[svix.Failed])
}
