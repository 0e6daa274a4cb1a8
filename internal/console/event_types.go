package console

import (
	"github.com/waybillhq/waybill/internal/web"
	"github.com/waybillhq/waybill/internal/web/form"
	"github.com/waybillhq/waybill/pkg/storage"
)

// A type's name can have any character, so these routes take it in the query.
func addEventTypeRoutes(site *web.Site) {
	site.Page("event-types", listPage("types", "Event types", storage.ScopeRead, (*storage.Store).ListEventTypes))
	site.Editor("event-types/edit", storage.ScopeAdmin, editEventType)
	site.Action("event-types/delete", storage.ScopeAdmin, func(r *web.Request, store *storage.Store) (web.Outcome, error) {
		return web.Says("The type is no longer in the catalogue."), store.DeleteEventType(r.Context(), r.Param("name"))
	})
}

// editEventType adds a type if the address names none.
func editEventType(r *web.Request, store *storage.Store) (_ *web.Editor, err error) {
	var t storage.EventType
	editor := &web.Editor{Title: "Add an event type", Submit: "Save", Cancel: root + "event-types"}
	isNew := r.Param("name") == ""
	if isNew {
		editor.Fields = form.Fields{nameField(&t.Name, "Such as invoice.paid.")}
	} else if t, err = store.GetEventType(r.Context(), r.Param("name")); err != nil {
		return nil, err
	} else {
		editor.Title = "Edit " + t.Name
	}
	editor.Fields = append(editor.Fields,
		form.Bind(&t.Description, form.Text, form.Field{Name: "description", Label: "Description", Kind: form.Area}),
		form.Bind(&t.Schema, form.JSON, form.Field{Name: "schema", Label: "JSON Schema of the payload", Kind: form.Area}),
		form.Bind(&t.Example, form.JSON, form.Field{Name: "example", Label: "Example", Kind: form.Area, Hint: "Tests send it."}),
		form.Bind(&t.Internal, form.Bool, form.Field{
			Name: "internal", Label: "Internal: no tenant gets or sees it", Kind: form.Checkbox,
		}),
		form.Bind(&t.Validated, form.Bool, form.Field{
			Name: "validated", Label: "Refuse an emit that does not fit", Kind: form.Checkbox,
		}),
		form.Bind(&t.Deprecated, form.Bool, form.Field{Name: "deprecated", Label: "Deprecated", Kind: form.Checkbox}))
	editor.Save = func() (_ web.Outcome, err error) {
		if isNew {
			_, err = store.GetEventType(r.Context(), t.Name)
			err = refuseTaken(err)
		}
		if err == nil {
			_, err = store.PutEventType(r.Context(), t.Name, t.EventTypeOptions)
		}
		return web.Outcome{Target: editor.Cancel, Text: "The type is saved."}, err
	}
	return editor, nil
}
