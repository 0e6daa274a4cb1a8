package svix

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/pkg/api/wire"
)

func (im *importer) importApplication(ctx context.Context, app application) error {
	entry := Application{ID: app.ID, Name: app.Name, Tenant: tenantOf(app), Remarks: Remarks{Notes: app.notes}}
	if app.UID != "" && entry.Tenant != app.UID {
		entry.Notes = append(entry.Notes, "its uid is too long for a tenant, so its id stands for it")
	}
	if app.err != nil {
		entry.Problems = []string{"it is not imported: " + app.err.Error()}
	}
	im.report.Applications = append(im.report.Applications, entry)
	if len(entry.Problems) > 0 { // Its endpoints are unknown, and must not be taken for deleted.
		return nil
	}
	for _, e := range app.endpoints {
		result := Endpoint{ID: e.ID, Application: app.ID, Tenant: entry.Tenant, Name: cmp.Or(e.UID, e.ID)}
		err := record(&result.Outcome, im.importEndpoint(ctx, app, e, &result))
		if im.report.Endpoints = append(im.report.Endpoints, result); err != nil {
			return err
		}
	}
	for _, d := range app.destinations {
		result := Endpoint{ID: d.ID, Application: app.ID, Tenant: entry.Tenant, Name: cmp.Or(d.UID, d.ID)}
		result.fail(fmt.Errorf("it is a destination of the type %.40s, and only webhook endpoints are moved", d.Type))
		im.report.Endpoints = append(im.report.Endpoints, result)
	}
	return im.disableDeleted(ctx, app)
}

// importEndpoint fills in the result. It returns only the errors of Waybill's API.
func (im *importer) importEndpoint(ctx context.Context, app application, e webhookEndpoint, result *Endpoint) error {
	have, err := im.subscriptions.find(origin{app.ID, e.ID}, result.Tenant)
	if have != nil {
		result.Subscription, result.Name, result.Enabled = have.ID, have.Name, have.Enabled
	}
	if err := cmp.Or(err, e.err); err != nil {
		result.fail(err)
		return nil
	}
	want, err := translate(app, e)
	if err != nil {
		return im.refuse(ctx, err, result)
	}
	result.Notes = slices.Concat(e.notes, want.notes)
	if have == nil {
		return im.create(ctx, e, want, result)
	}
	u := compare(*have, want, e.Disabled)
	if len(e.notes) > 0 && u.loosens(*have) {
		result.fail(errors.New("it is left as it is, since what Svix would not say may be why it is disabled or has a CA"))
		return nil
	}
	if err = im.update(ctx, e, u, result); isRefusal(err) {
		return im.refuse(ctx, err, result)
	}
	return err
}

// refuse disables any subscription that the endpoint has, which would go on with settings that it has given up.
func (im *importer) refuse(ctx context.Context, cause error, result *Endpoint) error {
	result.fail(fmt.Errorf("it is refused by Waybill: %w", cause))
	return im.disable(ctx, result)
}

func (im *importer) create(ctx context.Context, e webhookEndpoint, want translation, result *Endpoint) (err error) {
	if result.Name, err = im.subscriptions.nameFor(e, result.Tenant); err != nil {
		result.fail(err)
		return nil
	}
	if e.UID != "" && result.Name != e.UID {
		result.Notes = append(result.Notes, "its uid is taken or too long, so its id is the subscription's name")
	}
	enabled := !e.Disabled && len(want.gaps) == 0
	if !im.DryRun {
		want.options.Name, want.options.Enabled = result.Name, &enabled
		created, _, err := im.waybill.CreateSubscription(ctx, want.options)
		if err != nil {
			return err
		}
		result.Subscription = created.ID
	}
	result.Action, result.Enabled = Created, enabled
	result.addGaps(want.gaps, e.Disabled)
	return nil
}

// update rotates first. The change holds the new fingerprint, so an interruption between the two loses nothing.
func (im *importer) update(ctx context.Context, e webhookEndpoint, u update, result *Endpoint) error {
	if !im.DryRun && u.secret != "" {
		if _, err := im.waybill.RotateSecret(ctx, result.Subscription, wire.Rotation{Secret: u.secret}); err != nil {
			return err
		}
	}
	if !im.DryRun && u.change != (wire.SubscriptionChange{}) {
		if _, err := im.waybill.UpdateSubscription(ctx, result.Subscription, u.change); err != nil {
			return err
		}
	}
	result.setChanges(u.changed)
	result.Enabled, result.Notes = u.enabled, append(result.Notes, u.notes...)
	result.addGaps(u.gaps, e.Disabled)
	return nil
}

// addGaps makes problems of them only if they are what keeps the subscription disabled.
func (e *Endpoint) addGaps(gaps []string, disabledInSvix bool) {
	switch {
	case e.Enabled:
		e.Notes = append(e.Notes, slicex.Map(gaps, func(gap string) string { return "it was enabled by hand, though " + gap })...)
	case disabledInSvix:
		e.Notes = append(e.Notes, gaps...)
	default:
		e.Problems = append(e.Problems, gaps...)
	}
}

func (im *importer) disable(ctx context.Context, result *Endpoint) error {
	if !result.Enabled {
		return nil
	}
	if !im.DryRun {
		change := wire.SubscriptionChange{Enabled: new(false)}
		if _, err := im.waybill.UpdateSubscription(ctx, result.Subscription, change); err != nil {
			return err
		}
	}
	result.Enabled, result.Changes = false, []string{"enabled"}
	return nil
}

// disableDeleted stops the subscriptions whose endpoints the application no longer has.
func (im *importer) disableDeleted(ctx context.Context, app application) error {
	present := slicex.ByKey(app.endpoints, func(e webhookEndpoint) string { return e.ID })
	for _, subscription := range im.subscriptions.imported[app.ID] {
		result := leftOver(subscription, "it has been deleted in Svix, so its subscription is disabled, and can be deleted")
		if _, isPresent := present[result.ID]; isPresent {
			continue
		}
		err := im.disable(ctx, &result)
		result.setChanges(result.Changes)
		err = record(&result.Outcome, err)
		if im.report.Endpoints = append(im.report.Endpoints, result); err != nil {
			return err
		}
	}
	return nil
}

// reportStrays changes nothing, since their applications may be those of another of Svix's environments.
func (im *importer) reportStrays(applications []application) {
	const note = "its application has been deleted in Svix, or belongs to another token; its subscription is left as it is"
	present := slicex.ByKey(applications, func(app application) string { return app.ID })
	for _, id := range slices.Sorted(maps.Keys(im.subscriptions.imported)) {
		if _, isPresent := present[id]; isPresent {
			continue
		}
		for _, subscription := range im.subscriptions.imported[id] {
			im.report.Endpoints = append(im.report.Endpoints, leftOver(subscription, note))
		}
	}
}

// leftOver describes an imported subscription for which Svix has no endpoint.
func leftOver(subscription wire.Subscription, note string) Endpoint {
	from, _ := originOf(subscription)
	return Endpoint{
		ID: from.endpoint, Application: from.application, Tenant: subscription.Tenant, Name: subscription.Name,
		Subscription: subscription.ID, Enabled: subscription.Enabled,
		Outcome: Outcome{Action: Unchanged, Remarks: Remarks{Notes: []string{note}}},
	}
}
