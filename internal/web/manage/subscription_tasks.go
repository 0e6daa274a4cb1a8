package manage

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/waybillhq/waybill/internal/base/units"
	"github.com/waybillhq/waybill/internal/web"
	"github.com/waybillhq/waybill/internal/web/form"
	"github.com/waybillhq/waybill/pkg/storage"
)

const copyTheSecret = "This is the secret that signs its requests. Copy it now: it cannot be shown again."

// taskOn begins the form of a task on the subscription that the address names.
func taskOn(r *web.Request, store *storage.Store, title, submit string) (*web.Editor, storage.Subscription, error) {
	s, err := store.GetSubscription(r.Context(), r.PathValue("name"))
	return &web.Editor{Title: title + cmp.Or(s.Name, s.ID), Submit: submit, Cancel: pageOf(r, s.ID)}, s, err
}

// RotationFields returns the fields that say what becomes of the old secret, and a function that reads them. A rotation
// during the overlap of the last one ends the secret that the other side may still be using, so it has to be confirmed.
func RotationFields(overlapEnds time.Time) (form.Fields, func() (overlap *time.Duration, _ error)) {
	overlap, leaked, confirmed := 24*time.Hour, false, false
	isOverlapping := overlapEnds.After(time.Now())
	fields := form.Fields{
		form.Bind(&overlap, form.Duration, form.Field{
			Name: "overlap", Label: "Keep the present secret valid for", Required: true,
		}),
		form.Bind(&leaked, form.Bool, form.Field{
			Name: "now", Label: "It has leaked: stop using it at once", Kind: form.Checkbox,
		}),
	}
	if isOverlapping {
		fields = append(fields, form.Bind(&confirmed, form.Bool, form.Field{
			Name: "again", Label: "End the secret before it now", Kind: form.Checkbox,
			Hint: "It was rotated recently. The secret before is valid for another " + units.Roughly(time.Until(overlapEnds)) +
				". Whatever still uses that one will fail.",
		}))
	}
	return fields, func() (*time.Duration, error) {
		switch {
		case leaked:
			return new(time.Duration(0)), nil
		case isOverlapping && !confirmed:
			return nil, form.Mistake("again", "tick this to rotate again so soon")
		}
		return &overlap, nil
	}
}

func rotate(r *web.Request, store *storage.Store) (*web.Editor, error) {
	editor, s, err := taskOn(r, store, "Rotate the secret of ", "Rotate")
	if err != nil {
		return nil, err
	}
	var rotation storage.Rotation
	fields, readOverlap := RotationFields(s.PreviousSecretExpiresAt)
	editor.Fields = slices.Concat(fields, secretFields(r, &rotation.Secret, &rotation.SecretRef))
	editor.Intro = "For a while, requests are signed with both secrets, so that the other side can change over."
	editor.Save = func() (_ web.Outcome, err error) {
		if rotation.Overlap, err = readOverlap(); err != nil {
			return web.Outcome{}, err
		}
		rotated, err := store.RotateSecret(r.Context(), s.ID, rotation)
		outcome := web.Outcome{Target: editor.Cancel, Text: "It is rotated.", Secret: cmp.Or(rotated.Secret, rotated.PublicKey)}
		if rotated.Secret != "" {
			outcome.Text += " " + copyTheSecret
		} else if rotated.PublicKey != "" {
			outcome.Text += " This public key verifies its requests."
		}
		return outcome, err
	}
	return editor, nil
}

func test(r *web.Request, store *storage.Store) (*web.Editor, error) {
	editor, s, err := taskOn(r, store, "Send a test to ", "Send")
	if err != nil {
		return nil, err
	}
	options, err := TypeOptions(r)
	if err != nil {
		return nil, err
	}
	var event storage.TestEvent
	var picked string
	typed := form.Field{Name: "type", Label: "Event type", Hint: "With none, a plain test is sent."}
	if len(options) > 0 {
		options, typed.Label = append([]form.Option{{Label: "A plain test"}}, options...), "Or another type"
		list := form.Field{Name: "picked", Label: "Event type", Kind: form.Select, Options: options}
		editor.Fields = form.Fields{form.Bind(&picked, form.Text, list)}
	}
	editor.Intro = "A test is signed like a real event. It is sent once, now, and is not stored."
	editor.Fields = append(editor.Fields,
		form.Bind(&event.Type, form.Text, typed),
		form.Bind(&event.Payload, form.JSON, form.Field{
			Name: "payload", Label: "Payload", Kind: form.Area, Hint: "JSON. The default is the type's example.",
		}),
		form.Bind(&event.Event, form.Text, form.Field{Name: "event", Label: "Or the ID of a past event"}))
	editor.Save = func() (web.Outcome, error) {
		event.Type = cmp.Or(event.Type, picked)
		attempt, err := r.Site.Test(r.Context(), store, s.ID, event)
		outcome := web.Outcome{Target: editor.Cancel, Text: "The test event was delivered.", Attempt: &attempt}
		if attempt.Outcome != storage.AttemptSucceeded {
			outcome.Text, outcome.Tone = "The test event was not delivered.", "bad"
		}
		return outcome, err
	}
	return editor, nil
}

func backfill(r *web.Request, store *storage.Store) (*web.Editor, error) {
	editor, s, err := taskOn(r, store, "Send past events to ", "Send")
	if err != nil {
		return nil, err
	}
	var options storage.BackfillOptions
	var resend bool
	editor.Intro = "This sends the stored events of its types that it has not had yet."
	editor.Fields = form.Fields{
		form.Bind(&options.Since, form.Since, form.Field{
			Name: "since", Label: "Since", Required: true, Hint: "An age such as 2h, or a time in UTC such as 2026-01-31 12:00.",
		}),
		form.Bind(&options.Until, form.Until, form.Field{Name: "until", Label: "Until"}),
		form.Bind(&resend, form.Bool, form.Field{Name: "resend", Label: "Also send those that it has had", Kind: form.Checkbox}),
	}
	editor.Save = func() (web.Outcome, error) {
		if resend {
			options.ResendBefore = time.Now()
		}
		outcome, err := sendInBulk(r, "On their way", func(ctx context.Context, onProgress reporter) (storage.Progress, error) {
			options.OnProgress = onProgress
			return store.Backfill(ctx, s.ID, options)
		})
		outcome.Target = editor.Cancel
		return outcome, err
	}
	return editor, nil
}
