package doctor

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/database/fence"
	"github.com/waybillhq/waybill/pkg/schema"
)

func (e *examination) plan(ctx context.Context) (schema.Report, error) {
	if e.report == nil {
		report, err := schema.Plan(ctx, e.db.SQL, e.options)
		e.report, e.planErr = &report, err
	}
	return *e.report, e.planErr
}

func createsTable(c schema.Change) bool {
	return c.What == "table "+c.Table
}

func recordsVersion(c schema.Change) bool {
	return strings.HasPrefix(c.What, "schema version ")
}

// leftToOperator reports whether no replica will make a change.
func (e *examination) leftToOperator(c schema.Change) bool {
	return e.options.VerifyOnly || (e.options.ManualIndexes && c.Class == schema.LargeIndex)
}

const applyByHand = "run waybill schema apply with a role that may change the schema, " +
	"or the SQL that waybill schema plan prints"

func (e *examination) checkSchema(ctx context.Context) ([]Finding, error) {
	report, err := e.plan(ctx)
	if err != nil {
		return nil, err
	}
	var findings []Finding
	var required []schema.Change
	for _, c := range report.Changes {
		if c.Class == schema.Required {
			required = append(required, c)
		} else {
			findings = append(findings, e.missingIndexFinding(c))
		}
	}
	if len(required) > 0 {
		findings = slices.Insert(findings, 0, e.requiredChangesFinding(required))
	}
	for _, d := range report.Drifts {
		f := warning(d.Problem, d.Remedy)
		if d.Harmful {
			f.Level = Failure
		}
		findings = append(findings, f)
	}
	detail := fmt.Sprintf("the schema is current, at version %d", report.DatabaseVersion)
	if e.options.Partitions != 0 {
		detail += ", on every shard and in the VSchema"
	}
	if len(report.Extras) > 0 {
		extras := slicex.Map(report.Extras, func(e schema.Extra) string { return e.What })
		detail += "; this binary does not use " + firstFew(extras)
	}
	switch report.Fence {
	case fence.NotRaised: // That is a choice, and no fault.
		detail += "; " + fence.Advice(report.Fence)
	case fence.Unfinished:
		problem, remedy, _ := strings.Cut(fence.Advice(report.Fence), "; ")
		findings = append(findings, warning(problem, remedy))
	}
	return orOK(findings, "%s", detail), nil
}

func (e *examination) requiredChangesFinding(changes []schema.Change) Finding {
	detail := "the database lacks " + firstFew(slicex.Map(changes, func(c schema.Change) string { return c.What }))
	if e.db.Dialect == database.MySQL && slices.ContainsFunc(changes, createsTable) {
		detail += " (MySQL also hides a table on which the role has no right)"
	}
	switch {
	case !e.options.VerifyOnly:
		return warning(detail, "start Waybill, which adds what is missing, or run waybill schema apply")
	case len(slicex.Filter(changes, recordsVersion)) == len(changes):
		return warning(detail, applyByHand)
	}
	return failure(detail+", so Waybill will not start while schema.mode is verify", applyByHand)
}

func (e *examination) missingIndexFinding(c schema.Change) Finding {
	detail := "the database lacks " + c.What + ", so some queries are slow, and sweeps that need it wait"
	switch {
	case c.Building:
		return warning(detail, "wait: somebody is building it now")
	case e.leftToOperator(c):
		return warning(detail, applyByHand)
	}
	return warning(detail, "start Waybill, which builds it or logs why it cannot, or run waybill schema apply")
}
