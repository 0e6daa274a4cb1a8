package storage

import (
	"cmp"
	"context"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/waybillhq/waybill/internal/base/check"
	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/origin"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

// AuditEntry records one administrative change, or one login.
type AuditEntry struct {
	ID   int64
	Time time.Time
	// Actor is the id of a key, admin for the admin token, oidc:SUBJECT, link_N for a portal link or user:NAME for a
	// command that opened the database. For a change that none of those made, it is the same as Via.
	Actor, ActorName string
	// Via is api, console, portal, cli, configuration, program or sender. Address is the peer's, if there was one.
	Via, Address string
	// Action is a noun and a verb, such as subscription.update. Target is the name or id of what it changed.
	Action, Target string
	Tenant         string
	// Detail names the options that changed. It has no secret, and no URL, which may hold one.
	Detail string
}

// AuditFilter chooses entries. A field that is empty matches all.
type AuditFilter struct {
	Actor, Target, Tenant string
	// Action is an action, or its noun alone.
	Action string
	PageOptions
}

// ListAudit lists the audit log, newest first. One call looks at up to 10,000 entries, so a page can be short, or empty,
// and still have a Next.
func (s *Store) ListAudit(ctx context.Context, filter AuditFilter) (Page[AuditEntry], error) {
	if s.isSharded() {
		return sharded{s}.ListAudit(ctx, filter)
	}
	limit, cursor, err := filter.numbered()
	if err := cmp.Or(s.checkOperator(), err); err != nil {
		return Page[AuditEntry]{}, err
	}
	return result(ctx, s.read, func(t *tx) (Page[AuditEntry], error) {
		page, before := Page[AuditEntry]{Items: []AuditEntry{}}, cmp.Or(cursor, math.MaxInt64)
		for step, read := limit+1, 0; read < scanRows; step = MaxBatch {
			rows, err := t.ListAudit(t.ctx, before, step)
			for _, row := range rows {
				if filter.matches(row) && len(page.Items) == int(limit) {
					return Page[AuditEntry]{Items: page.Items, Next: strconv.FormatInt(before, 10)}, nil
				}
				if before = row.ID; filter.matches(row) {
					page.Items = append(page.Items, auditEntryFrom(row))
				}
			}
			if read += len(rows); err != nil || len(rows) < int(step) {
				return page, err
			}
		}
		page.Next = strconv.FormatInt(before, 10)
		return page, nil
	})
}

func (f AuditFilter) matches(row driver.Audit) bool {
	is := func(wanted string, values ...string) bool { return wanted == "" || slices.Contains(values, wanted) }
	noun, _, _ := strings.Cut(row.Action, ".")
	return is(f.Actor, row.Actor, row.ActorName) && is(f.Action, row.Action, noun) && is(f.Target, row.Target) &&
		is(f.Tenant, row.Tenant)
}

func auditEntryFrom(row driver.Audit) AuditEntry {
	return AuditEntry{
		ID: row.ID, Time: timeAt(row.CreatedAt), Actor: row.Actor, ActorName: row.ActorName, Via: row.Via, Address: row.Address,
		Action: row.Action, Target: row.Target, Tenant: row.Tenant, Detail: row.Detail,
	}
}

// act is what an entry says besides who made it, how and when.
type act struct {
	action, target, tenant, detail string
}

// audit records an act of the store's key, which commits or fails with the change that it describes.
func (t *tx) audit(a act) error {
	if err := t.auditAs(valueOf(t.store.key), origin.From(t.ctx), a); err != nil {
		return err
	}
	return t.noteAct(a)
}

func (t *tx) auditAs(key Key, from origin.Origin, a act) error {
	if from.User != "" && !strings.HasPrefix(key.ID, keyIDPrefix) {
		key = Key{ID: "user:" + from.User}
	}
	label := func(text string) string { return check.Clean(text, check.MaxLabel) }
	return t.InsertAudit(t.ctx, driver.Audit{
		CreatedAt: t.now, Actor: label(cmp.Or(key.ID, from.Via)), ActorName: label(key.Name), Via: from.Via,
		Address: label(from.Address), Action: a.action, Target: label(a.target), Tenant: label(a.tenant),
		Detail: check.Clean(a.detail, maxReason),
	})
}

// auditDelivery leaves out what a program does without a key. For that, to cancel or replay a job is part of its traffic.
func (t *tx) auditDelivery(action string, row driver.Delivery) error {
	if valueOf(t.store.key).ID == "" && origin.From(t.ctx).Via == origin.Program {
		return nil
	}
	queue, err := only(t.GetQueues(t.ctx, []int64{row.QueueID}))
	if err != nil {
		return err
	}
	return t.audit(act{action, DeliveryID(row.ID).String(), queue.Tenant, "in " + queue.Name})
}

var actionPattern = regexp.MustCompile(`^[a-z_]{1,15}\.[a-z_]{1,16}$`)

// RecordAction adds an entry for a change that the store has not made itself, such as one to the schema. The action is a
// noun and a verb with a dot between them.
func (s *Store) RecordAction(ctx context.Context, action, target string) error {
	s = s.first()
	if !actionPattern.MatchString(action) {
		return errorf(ErrInvalid, "the action %.40q is not two short words in lower case, like table.track", action)
	}
	if err := s.checkOperator(); err != nil {
		return err
	}
	return s.write(ctx, func(t *tx) error { return t.audit(act{action: action, target: target}) })
}

// auditExpiry is the age at which entries are removed.
type auditExpiry struct {
	age time.Duration
}

func (e auditExpiry) sweep(t *tx) (Swept, error) {
	rows, err := t.OldAudit(t.ctx, t.after(-e.age))
	if err != nil || len(rows) == 0 {
		return Swept{}, err
	}
	ids, err := t.onceArchived(auditRecords, slicex.Map(rows, func(row driver.Audit) int64 { return row.ID }),
		func([]int64) ([]archived, error) { return slicex.Map(rows, archivedAudit), nil })
	if err != nil || len(ids) == 0 {
		return Swept{}, err
	}
	return Swept{Rows: int64(len(ids)), More: len(rows) == sweepRows}, t.DeleteAudit(t.ctx, ids)
}

func (e auditExpiry) count(t *tx) (int64, error) {
	return t.CountOldAudit(t.ctx, t.after(-e.age))
}
