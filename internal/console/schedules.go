package console

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/waybillhq/waybill/internal/base/jsonx"
	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/base/units"
	"github.com/waybillhq/waybill/internal/cron"
	"github.com/waybillhq/waybill/internal/web"
	"github.com/waybillhq/waybill/internal/web/form"
	"github.com/waybillhq/waybill/pkg/storage"
)

const (
	// editablePayload still fits in a form once the browser has escaped it.
	editablePayload = 32 * units.KiB

	previewedTicks = 5
)

func addScheduleRoutes(site *web.Site) {
	site.Page("schedules", listPage("schedules", "Schedules", storage.ScopeRead, (*storage.Store).ListSchedules))
	site.Page("schedules/{name}", schedule)
	site.Editor("schedules/_new", storage.ScopeAdmin, newSchedule) // No name begins with an underscore.
	site.Editor("schedules/{name}/edit", storage.ScopeAdmin, editSchedule)
	site.Action("schedules/{name}/pause", storage.ScopeAdmin, func(r *web.Request, store *storage.Store) (web.Outcome, error) {
		_, err := store.PauseSchedule(r.Context(), r.PathValue("name"))
		return web.Says("The schedule is paused."), err
	})
	site.Action("schedules/{name}/resume", storage.ScopeAdmin, func(r *web.Request, store *storage.Store) (web.Outcome, error) {
		_, err := store.ResumeSchedule(r.Context(), r.PathValue("name"))
		return web.Says("The schedule goes on from its next tick."), err
	})
	site.Action("schedules/{name}/run", storage.ScopeAdmin, func(r *web.Request, store *storage.Store) (web.Outcome, error) {
		_, err := store.RunSchedule(r.Context(), r.PathValue("name"))
		return web.Says("Its job is added."), err
	})
	site.Action("schedules/{name}/delete", storage.ScopeAdmin, func(r *web.Request, store *storage.Store) (web.Outcome, error) {
		outcome := web.Outcome{Target: root + "schedules", Text: "The schedule is deleted."}
		return outcome, store.DeleteSchedule(r.Context(), r.PathValue("name"))
	})
}

func schedule(r *web.Request) error {
	s, err := r.Store.GetSchedule(r.Context(), r.PathValue("name"))
	if err != nil {
		return err
	}
	return web.Show(r, "schedule", s.Name, s)
}

// inZone writes a tick as the schedule's own clock shows it.
func inZone(zone string, at time.Time) string {
	if location, err := time.LoadLocation(zone); err == nil {
		at = at.In(location)
	}
	return at.Format("Mon 2006-01-02 15:04:05 MST")
}

func newSchedule(r *web.Request, store *storage.Store) (*web.Editor, error) {
	var name string
	options := storage.ScheduleOptions{Missed: storage.MissedLatest}
	editor := scheduleEditor(&options, true)
	editor.Title, editor.Submit, editor.Cancel = "Add a schedule", "Add", root+"schedules"
	editor.Fields = append(form.Fields{nameField(&name, "")}, editor.Fields...)
	editor.Save = func() (web.Outcome, error) {
		_, err := store.GetSchedule(r.Context(), name)
		if err = refuseTaken(err); err == nil {
			_, err = store.PutSchedule(r.Context(), name, options)
		}
		return web.Outcome{Target: root + "schedules/" + name, Text: "The schedule is added."}, err
	}
	return editor, nil
}

func editSchedule(r *web.Request, store *storage.Store) (*web.Editor, error) {
	s, err := store.GetSchedule(r.Context(), r.PathValue("name"))
	if err != nil {
		return nil, err
	}
	isEditable := len(s.Payload) <= editablePayload && jsonx.Embeddable(s.Payload)
	editor := scheduleEditor(&s.ScheduleOptions, isEditable || s.ContentHidden)
	editor.Title, editor.Submit, editor.Cancel = "Edit "+s.Name, "Save", root+"schedules/"+s.Name
	editor.Intro = "A program or a configuration file that declares this schedule puts its own options back when it next starts."
	editor.Save = func() (web.Outcome, error) {
		if s.ContentHidden && s.Payload == nil {
			return web.Outcome{}, form.Mistake("payload", "the stored payload cannot be decrypted, so give it again")
		}
		_, err := store.PutSchedule(r.Context(), s.Name, s.ScheduleOptions)
		return web.Outcome{Target: editor.Cancel, Text: "The changes are saved."}, err
	}
	return editor, nil
}

// scheduleEditor has what adding and editing share. Without withPayload, it leaves the payload as it is.
func scheduleEditor(o *storage.ScheduleOptions, withPayload bool) *web.Editor {
	editor := &web.Editor{TryText: "Show the next ticks", Fields: form.Fields{
		form.Bind(&o.Cron, form.Text, form.Field{
			Name: "cron", Label: "When", Required: true, Hint: "Five fields such as 30 2 * * *, or @daily, or @every 10m.",
		}),
		form.Bind(&o.Timezone, form.Text, form.Field{
			Name: "timezone", Label: "Time zone", Hint: "Such as Europe/Berlin. The default is UTC.",
		}),
		form.Bind(&o.Queue, form.Text, form.Field{Name: "queue", Label: "Queue", Required: true}),
		form.Bind(&o.Type, form.Text, form.Field{Name: "type", Label: "Job type", Hint: "The default is the queue's name."}),
	}}
	if withPayload {
		editor.Fields = append(editor.Fields, form.Bind((*json.RawMessage)(&o.Payload), form.JSON, form.Field{
			Name: "payload", Label: "Payload", Kind: form.Area, Hint: "JSON. The default is {}.",
		}))
	}
	editor.Fields = append(editor.Fields,
		form.Bind(&o.Tenant, form.Text, form.Field{Name: "tenant", Label: "Tenant", Hint: "Whom each job is for."}),
		form.Bind(&o.Priority, form.Count, form.Field{Name: "priority", Label: "Priority", Hint: "The highest goes first."}),
		form.Bind(&o.Missed, form.Word[storage.MissedPolicy](), form.Field{
			Name: "missed", Label: "After an outage of over a minute", Kind: form.Select, Options: []form.Option{
				{Value: string(storage.MissedLatest), Label: "Run the latest tick"},
				{Value: string(storage.MissedAll), Label: "Run every tick, up to 100"},
				{Value: string(storage.MissedSkip), Label: "Skip the missed ticks"},
			},
		}),
		form.Bind(&o.SkipIfUnfinished, form.Bool, form.Field{
			Name: "skip_if_unfinished", Label: "Skip a tick while the last job is unfinished", Kind: form.Checkbox,
		}))
	editor.Try = func() error {
		rule, err := cron.Parse(o.Cron, o.Timezone)
		if err != nil {
			return err
		}
		ticks := rule.Series(rule.First(time.Now()), previewedTicks)
		lines := slicex.Map(ticks, func(at time.Time) string { return inZone(rule.Zone.String(), at) })
		editor.Result = fmt.Sprintf("From now on it ticks at %s, and so on.", strings.Join(lines, ", "))
		return nil
	}
	return editor
}
