package cli

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
)

// onDatabase returns an operator whose commands open the fixture's database themselves.
func onDatabase(t *testing.T, f *fixture.Fixture, variables ...string) operator {
	return operator{t, append([]string{"WAYBILL_DB=" + f.DB.URL, "WAYBILL_SECRET_KEY=" + fixture.SecretKey}, variables...)}
}

func onSQLite(t *testing.T) *fixture.Fixture {
	t.Parallel()
	db := fixture.Installed.New(t, database.SQLite)
	return fixture.New(t, db, db.URL, waybill.Options{})
}

func TestOperatorGivesATenantLimitsAKeyAndALink(t *testing.T) {
	f := onSQLite(t)
	o := onDatabase(t, f, "WAYBILL_LISTEN=:9000")
	o.sees("tenants put acme --max-subscriptions 1 --api-rate 2.5", "api_rate 2.5")
	o.sees("tenants", "acme 1 2.5")
	o.sees("subscriptions create --tenant acme")
	o.isRefused("subscriptions create --tenant acme", "the limit is 1")
	o.sees("tenants put acme")
	require.NotContains(t, o.sees("tenants"), "acme")

	require.Regexp(t, `^http://localhost:9000/portal/login\?token=\w+$`, o.sees("portal link acme --ttl 1h --user ann"))
	require.Equal(t, "true", o.reads("portal link acme --read-only", "read_only"))
	onDatabase(t, f, "WAYBILL_PORTAL_URL=https://example.com/hooks").sees("portal link acme", "https://example.com/hooks/portal/login?")
	o.isRefused("portal link acme --ttl 2d", "24h")
	o.sees("portal logout acme", "acme is logged out")
	require.Zero(t, f.DB.Count(t, "waybill_sessions"))

	o.sees("keys create support --scopes inspect --tenant acme --expires 90d", "expires_at")
	o.sees("keys create mailer --scopes work --queues mail,sms")
	o.sees("keys", "support", "mail, sms")
	require.Equal(t, `["support"]`, o.reads("keys --tenant acme", "items.#.name"))
	o.isRefused("keys create a --scopes work --queues=", "empty")
	o.isRefused("keys create a --scopes work --expires=", "--expires")
	o.isRefused("keys create a --scopes work --expires soon", "--expires")
	o.isRefused("keys create a --scopes work --expires 2020-01-01", "expired already")
}

func TestCatalogueIsExportedWithoutItsInternalTypes(t *testing.T) {
	o := onDatabase(t, onSQLite(t))
	o.sees(`event-types put invoice.paid --validated --schema {"required":["id"]} --example {"id":1}`)
	o.sees("event-types put fraud.flagged --internal")
	o.sees("event-types", "fraud.flagged - - - yes -", "invoice.paid yes yes - - yes")
	o.isRefused("emit invoice.paid {}", "does not fit")
	require.Equal(t, `["3.1.0","Shop",["invoice.paid"]]`, o.reads("event-types export --title Shop", "[openapi,info.title,webhooks.@keys]"))
	o.sees("event-types export --internal", "fraud.flagged")
}

func TestOperatorRetriesAndRecoversAfterAnOutage(t *testing.T) {
	fixture.EachSending(t, func(t *testing.T, f *fixture.Fixture, receiver *fixture.Receiver) {
		o := onDatabase(t, f)
		id := o.reads("subscriptions create --name crm --tenant acme --retry-schedule 1h,1h,1h --url "+receiver.URL, "id")
		receiver.Answer(http.StatusTeapot)
		event := o.sees("emit invoice.paid --tenant acme")
		awaitFailure := func(attempts int) {
			receiver.Next()
			dbtest.Eventually(t, "the attempt is recorded", func() bool {
				waiting := f.In(id, waybill.Scheduled)
				return len(waiting) == 1 && waiting[0].Attempts == attempts
			})
		}
		awaitFailure(1)
		o.sees("status", "subscription "+id+" (crm) of acme: failing since", "418", "retry now")
		o.sees("subscriptions", "crm acme * failing")
		o.sees("retry " + event)
		awaitFailure(2)
		o.sees("retry --queue crm", "1")
		awaitFailure(3)
		o.isRefused("retry", "either ids or --queue")

		o.sees("subscriptions disable crm")
		o.sees("show " + o.sees("emit invoice.sent --tenant acme"))
		receiver.Answer(http.StatusOK)
		o.sees("subscriptions recover crm", "Queued 2")
		f.Await(id, 2, waybill.Completed)
		o.sees("subscriptions", "crm acme * active")
	})
}
