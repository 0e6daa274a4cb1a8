package systemtest_test

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
	"github.com/waybillhq/waybill/pkg/broker"
	"github.com/waybillhq/waybill/pkg/storage"
)

// The scheme own is a program's own driver. It dials its URL's host, and hands each message to the test that its path names.

type published struct {
	broker.Message
	to     broker.Address
	answer chan error
}

var ownTests sync.Map

type ownPublisher struct {
	to broker.Address
}

func init() {
	broker.Register(broker.Driver{
		Schemes: []string{"own"}, Credentials: []string{"username", "password", "token"},
		Open: func(ctx context.Context, to broker.Address, network broker.Network) (broker.Publisher, error) {
			conn, err := network.Dial(ctx, "tcp", to.URL.Host)
			if err != nil {
				return nil, err
			}
			return ownPublisher{to}, conn.Close()
		},
	})
}

func (p ownPublisher) Publish(_ context.Context, m broker.Message) error {
	test, _ := ownTests.Load(p.to.URL.Path)
	if m.Type == "panics" {
		panic("on purpose")
	}
	answer := make(chan error)
	test.(chan published) <- published{m, p.to, answer}
	return <-answer
}

func (ownPublisher) Close() {}

// ownURL returns one whose host is a receiver's.
func ownURL(t *testing.T, r *fixture.Receiver, login string) (string, chan published) {
	messages := make(chan published, 10)
	ownTests.Store("/"+t.Name(), messages)
	return "own://" + login + strings.TrimPrefix(r.URL, "http://") + "/" + t.Name(), messages
}

func TestOwnDriverGetsOneIDForRetriesAndAnotherForAReplay(t *testing.T) {
	fixture.EachSending(t, func(t *testing.T, f *fixture.Fixture, r *fixture.Receiver) {
		url, messages := ownURL(t, r, "app:p%40ssword@")
		s := f.SubscribeURL(waybill.QueueOptions{URL: url, RetrySchedule: []time.Duration{0}})
		require.NotContains(t, s.Queue.URL, "ssword")
		require.Equal(t, []string{"password", "username"}, s.CredentialNames)
		next := func(answer error) published {
			m := dbtest.Receive(t, messages)
			m.answer <- answer
			return m
		}
		f.Publish(waybill.OutboxEvent{Type: "a", Subject: "s", Payload: []byte(`1`)})
		first, second := next(fmt.Errorf("%w: p@ssword is wrong", broker.ErrRefused)), next(broker.ErrBroken)
		require.Equal(t, first.ID, second.ID)
		require.Equal(t, "s 1 application/json", fmt.Sprint(first.Subject, " ", string(first.Body), " ", first.Header["content-type"]))
		require.Equal(t, map[string]string{"username": "app", "password": "p@ssword"}, first.to.Credentials)
		require.True(t, first.to.Trusted)
		dead := f.Await(s.ID, 1, waybill.Dead)[0]
		require.Equal(t, "the broker refused the message: (password) is wrong", f.Attempts(dead.ID)[0].Error)

		_, err := f.Replay(t.Context(), dead.ID)
		require.NoError(t, err)
		require.NotEqual(t, first.ID, next(nil).ID)
		f.Await(s.ID, 1, waybill.Completed)

		attempt, err := f.TestSubscription(t.Context(), s.ID, waybill.TestEvent{Type: "panics"})
		require.NoError(t, err)
		require.Contains(t, attempt.Error, "its driver panicked")
		f.Change(s.ID, waybill.SubscriptionChange{Credentials: &map[string]string{"username": "app", "token": "t"}})
		relogged := f.Change(s.ID, waybill.SubscriptionChange{URL: new(strings.Replace(s.Queue.URL, "//", "//:new@", 1))})
		require.Equal(t, []string{"password", "token"}, relogged.CredentialNames, "a login in the URL replaces only the login")
		_, err = f.PutSource(t.Context(), "s", waybill.SourceOptions{Secret: s.Secret, QueueOptions: waybill.QueueOptions{URL: s.Queue.URL}})
		require.ErrorContains(t, err, "only a subscription can send to a broker")
	})
}

func TestTenantGetsABrokerOnlyIfAllowedAndNeverThroughTheGuardsExceptions(t *testing.T) {
	fixture.EachSending(t, func(t *testing.T, f *fixture.Fixture, r *fixture.Receiver) {
		url, _ := ownURL(t, r, "")
		ctx, options := t.Context(), waybill.SubscriptionOptions{Tenant: "acme", QueueOptions: waybill.QueueOptions{URL: url}}
		asAcme := func(f *fixture.Fixture) *storage.Store {
			view, err := f.As(waybill.Key{Tenant: "acme", Scopes: []waybill.Scope{waybill.ScopeAdmin}})
			require.NoError(t, err)
			return view
		}
		for _, view := range []*storage.Store{asAcme(f), f.Store} {
			_, _, err := view.CreateSubscription(ctx, options)
			require.ErrorIs(t, err, waybill.ErrForbidden)
			require.ErrorContains(t, err, "sender.tenant_brokers")
		}
		plain := f.Subscribe(waybill.SubscriptionOptions{Tenant: "acme"}).ID
		_, err := asAcme(f).UpdateSubscription(ctx, plain, waybill.SubscriptionChange{URL: &url})
		require.ErrorIs(t, err, waybill.ErrForbidden)

		sender := waybill.SenderOptions{AllowNetworks: fixture.Loopback, TenantBrokers: true}
		allowing := fixture.New(t, f.DB, f.DB.URL, waybill.Options{Sender: sender})
		manager, err := allowing.As(waybill.Key{Scopes: []waybill.Scope{waybill.ScopeSubscriptions}}, waybill.ScopeSubscriptions)
		require.NoError(t, err)
		for view, tenant := range map[*storage.Store]string{asAcme(allowing): "acme", allowing.Store: "acme", manager: ""} {
			options.Tenant = tenant
			s, _, err := view.CreateSubscription(ctx, options)
			require.NoError(t, err)
			allowing.Change(s.ID, waybill.SubscriptionChange{Credentials: &map[string]string{}}) // That does not make it the operator's.
			require.Contains(t, sendTest(t, allowing, s.ID).Error, "the address guard refused 127.0.0.1")
			require.Contains(t, sendTest(t, f, s.ID).Error, "sender.tenant_brokers")
			allowing.Change(s.ID, waybill.SubscriptionChange{URL: &url})
			attempt, err := allowing.TestSubscription(ctx, s.ID, waybill.TestEvent{Type: "panics"})
			require.NoError(t, err)
			require.Equal(t, tenant == "", strings.Contains(attempt.Error, "panicked"), "to set the URL does, without a tenant")
		}
	})
}
