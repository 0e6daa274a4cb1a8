package console

import (
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/waybillhq/waybill/internal/web"
	"github.com/waybillhq/waybill/internal/web/form"
	"github.com/waybillhq/waybill/pkg/storage"
)

// erasureWait is how long a request waits for an erasure. The reaper goes on with one that takes longer.
const erasureWait = 10 * time.Second

func addErasureRoutes(site *web.Site) {
	site.Page("erasures", listPage("erasures", "Erasures", storage.ScopeAdmin, (*storage.Store).ListErasures))
	site.Editor("erasures/new", storage.ScopeAdmin, newErasure)
	site.Action("erasures/{id}/resume", storage.ScopeAdmin, func(r *web.Request, store *storage.Store) (web.Outcome, error) {
		return outcomeOfErasure(store.ResumeErasure(r.Context(), r.PathValue("id"), erasureWait))
	})
}

func newErasure(r *web.Request, store *storage.Store) (*web.Editor, error) {
	options := storage.ErasureOptions{Wait: erasureWait}
	var confirmed bool
	editor := &web.Editor{
		Title: "Erase events", Submit: "Erase", TryText: "Count only", Cancel: root + "erasures",
		Intro: "An event must match all that you give. A subject with no tenant means the events that have none.",
		Fields: form.Fields{
			form.Bind(&options.Tenant, form.Text, form.Field{Name: "tenant", Label: "Tenant"}),
			form.Bind(&options.Subject, form.Text, form.Field{Name: "subject", Label: "Subject"}),
			form.Bind(&options.Event, form.Text, form.Field{Name: "event", Label: "Event's ID"}),
			form.Bind(&options.Note, form.Text, form.Field{
				Name: "note", Label: "Note", Hint: "It is kept, so it must not name the person.",
			}),
			form.Bind(&confirmed, form.Bool, form.Field{
				Name: "confirmed", Label: "I know that this cannot be undone", Kind: form.Checkbox,
			}),
		},
	}
	editor.Try = func() error {
		options.DryRun = true
		erasure, err := store.Erase(r.Context(), options)
		if err == nil && erasure.Done {
			editor.Result = "This would erase " + describeErased(erasure.Erased)
		} else if err == nil {
			editor.Result = "This would erase at least " + describeErased(erasure.Erased)
		}
		return err
	}
	editor.Save = func() (web.Outcome, error) {
		if !confirmed {
			return web.Outcome{}, form.Mistake("confirmed", "tick this to erase")
		}
		return outcomeOfErasure(store.Erase(r.Context(), options))
	}
	return editor, nil
}

func outcomeOfErasure(erasure storage.Erasure, err error) (web.Outcome, error) {
	outcome := web.Outcome{Target: root + "erasures", Text: "Erased: " + describeErased(erasure.Erased)}
	if !erasure.Done {
		outcome.Text, outcome.Tone = "The erasure goes on. So far: "+describeErased(erasure.Erased), "warn"
	}
	return outcome, err
}

func describeErased(e storage.Erased) string {
	text := english.Plural(int(e.Events), "event", "") + ", with " +
		english.Plural(int(e.Dropped), "unfinished delivery", "unfinished deliveries") + "."
	if e.ArchiveFiles > 0 {
		text += " The data is also in " + english.Plural(int(e.ArchiveFiles), "file", "") + " of the archive, which stay."
	}
	return text
}
