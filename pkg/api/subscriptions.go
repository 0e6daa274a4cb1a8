package api

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"reflect"

	"github.com/danielgtaylor/huma/v2"

	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/pkg/api/wire"
	"github.com/waybillhq/waybill/pkg/storage"
)

func (s *server) addSubscriptionRoutes() {
	create := s.declare(forSubscriptions, "POST /v1/subscriptions", "create-subscription",
		"Subscribe to outbox events, or to sources")
	create.Description = "A repeat with the same tenant, name and options answers 200, without the secret."
	create.DefaultStatus = http.StatusCreated
	create.Responses = map[string]*huma.Response{"200": jsonResponse[wire.Subscription](s, "It exists already.")}
	register(s, create, createSubscription)

	route(s, forReadOrSubscriptions, "GET /v1/subscriptions", "list-subscriptions",
		"List subscriptions, oldest first", listSubscriptions)
	route(s, forReadOrSubscriptions, "GET /v1/subscriptions/{id}", "get-subscription",
		"Get a subscription", one[idPath]((*storage.Store).GetSubscription, subscriptionOf))
	route(s, forSubscriptions, "PATCH /v1/subscriptions/{id}", "update-subscription",
		"Change the members that are given; null restores a default", updateSubscription)
	action(s, forSubscriptions, "DELETE /v1/subscriptions/{id}", "delete-subscription",
		"Delete a subscription and its queue, and drop what is unsent",
		removal[idPath]((*storage.Store).DeleteSubscription))
	route(s, forSubscriptions, "POST /v1/subscriptions/{id}/rotate", "rotate-secret",
		"Give a subscription a new secret, which the answer holds", rotateSecret)
	test := s.declare(forSubscriptions, "POST /v1/subscriptions/{id}/test", "test-subscription",
		"Send one event now; a receiver's refusal is an outcome, not an error")
	test.SkipValidateBody = true // That would parse the payload, at up to 50 times its size.
	register(s, test, s.testSubscription)
	bulk(s, forSubscriptions, "POST /v1/subscriptions/{id}/backfill", "backfill",
		"Give a subscription past events from history", backfill)
	bulk(s, forSubscriptions, "POST /v1/subscriptions/{id}/recover", "recover",
		"Enable and resume a subscription, and send all that failed, was missed or is waiting", recoverSubscription)
	route(s, forPayloadsOrSubscriptions, "POST /v1/previews", "preview",
		"Try a filter and a transformation on recent events, and store nothing", preview)
}

type creation struct {
	Status int
	Body   wire.Subscription
}

func createSubscription(ctx context.Context, in *request[wire.SubscriptionOptions]) (*creation, error) {
	subscription, created, err := storeIn(ctx).CreateSubscription(ctx, ToSubscriptionOptions(in.Body))
	if !created {
		return &creation{http.StatusOK, subscriptionOf(subscription)}, err
	}
	return &creation{http.StatusCreated, subscriptionOf(subscription)}, err
}

// subscriptionQuery stands for wire.SubscriptionQuery, because huma cannot fill a parameter that is a pointer.
type subscriptionQuery struct {
	Tenant string `query:"tenant" doc:"If it is there but empty, the subscriptions to no tenant and to all tenants."`
	wire.Paging

	tenant *string
}

// Resolve implements huma.Resolver. An empty tenant must not list everybody's subscriptions.
func (q *subscriptionQuery) Resolve(ctx huma.Context) []error {
	if u := ctx.URL(); u.Query().Has("tenant") {
		q.tenant = &q.Tenant
	}
	return nil
}

func listSubscriptions(ctx context.Context, in *subscriptionQuery) (wire.Page[wire.Subscription], error) {
	return fillPage(in.Paging, subscriptionOf, func(part storage.PageOptions) (storage.Page[storage.Subscription], error) {
		return storeIn(ctx).ListSubscriptions(ctx, storage.SubscriptionFilter{Tenant: in.tenant, PageOptions: part})
	})
}

func updateSubscription(ctx context.Context, in *idRequest[*wire.SubscriptionChange]) (wire.Subscription, error) {
	subscription, err := storeIn(ctx).UpdateSubscription(ctx, in.ID, byName[storage.SubscriptionChange](in.Body))
	return subscriptionOf(subscription), err
}

func rotateSecret(ctx context.Context, in *idRequest[*wire.Rotation]) (wire.Subscription, error) {
	subscription, err := storeIn(ctx).RotateSecret(ctx, in.ID, byName[storage.Rotation](in.Body))
	return subscriptionOf(subscription), err
}

// testEvent checks its own members.
type testEvent wire.TestEvent

// Schema implements huma.SchemaProvider.
func (testEvent) Schema(registry huma.Registry) *huma.Schema {
	return registry.Schema(reflect.TypeFor[wire.TestEvent](), true, "")
}

func (e *testEvent) UnmarshalJSON(text []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode((*wire.TestEvent)(e)); err != nil {
		return fmt.Errorf("a test event is an object with a type, which is a string, and a payload, or with an event: %w", err)
	}
	return nil
}

func (s *server) testSubscription(ctx context.Context, in *idRequest[*testEvent]) (*answer[wire.Attempt], error) {
	attempt, err := s.Test(ctx, storeIn(ctx), in.ID, storage.TestEvent(orZero(in.Body)))
	return &answer[wire.Attempt]{attemptOf(attempt)}, err
}

func backfill(ctx context.Context, in *idRequest[wire.Backfill], report progressFunc) (storage.Progress, error) {
	return storeIn(ctx).Backfill(ctx, in.ID, storage.BackfillOptions{
		Since: in.Body.Since, Until: in.Body.Until, ResendBefore: in.Body.ResendBefore, OnProgress: report,
	})
}

func recoverSubscription(ctx context.Context, in *idPath, report progressFunc) (storage.Progress, error) {
	return storeIn(ctx).Recover(ctx, in.Value, report)
}

func preview(ctx context.Context, in *request[wire.PreviewOptions]) (wire.Preview, error) {
	result, err := storeIn(ctx).Preview(ctx, byName[storage.PreviewOptions](in.Body))
	return wire.Preview{More: result.More, Events: slicex.Map(result.Events, func(p storage.Previewed) wire.Previewed {
		return wire.Previewed{
			ID: p.ID.String(), Type: p.Type, CreatedAt: p.CreatedAt, Taken: p.Taken, Error: p.Error,
			Body: p.Body, Headers: p.Headers,
		}
	})}, err
}

func subscriptionOf(subscription storage.Subscription) wire.Subscription {
	body := byName[wire.Subscription](subscription)
	body.EventTypes = append([]string{}, body.EventTypes...) // It is never null.
	body.QueueState = queueOf(subscription.Queue).QueueState
	return body
}
