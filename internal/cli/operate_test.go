package cli

import (
	"context"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/secret"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
)

// operator runs commands with one environment. A command's words are separated by spaces.
type operator struct {
	t           *testing.T
	environment []string
}

func (o operator) sees(command string, texts ...string) string {
	o.t.Helper()
	output, err := invoke(o.t, o.environment, strings.Split(command, " ")...)
	require.NoError(o.t, err, command)
	for _, text := range texts {
		require.Contains(o.t, output, text, command)
	}
	return output
}

func (o operator) reads(command, path string) string {
	o.t.Helper()
	output := o.sees(command + " --json")
	require.True(o.t, gjson.Valid(output), output)
	return gjson.Get(output, path).String()
}

func (o operator) isRefused(command, cause string) {
	o.t.Helper()
	_, err := invoke(o.t, o.environment, strings.Split(command, " ")...)
	require.ErrorContains(o.t, err, cause, command)
}

func TestOperatorFindsOutWhyAWebhookDidNotArrive(t *testing.T) {
	fixture.EachSending(t, func(t *testing.T, f *fixture.Fixture, receiver *fixture.Receiver) {
		o := operator{t, []string{"WAYBILL_DB=" + f.DB.URL, "WAYBILL_SECRET_KEY=" + fixture.SecretKey, "WAYBILL_SENDER_ALLOW_NETWORKS=127.0.0.1"}}
		secretFile := filepath.Join(t.TempDir(), "secret")
		require.NoError(t, os.WriteFile(secretFile, []byte(fixture.GitHubSecret+"\r\n"), 0o600))
		o.sees("sources put github --provider github --secret-file "+secretFile+" --retry-schedule none --url "+receiver.URL, "path /in/github")
		o.sees("sources rotate github --secret next --overlap 1h", "previous_secret_expires_at")
		o.sees("sources", "github github /in/github parallel active")
		receiver.Answer(http.StatusTeapot)
		event := f.Serve().Webhook("push", "guid-1", []byte("{\"a\": \"\u009b2J\"}")).Is(http.StatusOK).Field("id")
		dead := f.Await("github", 1, waybill.Dead)[0].ID.String()

		o.sees("status", "source github: 1 dead letter since", "github - - dead letters 0 0 0 0 1")
		o.sees("list --source github", event+" push github - - 1 dead")
		o.sees("list dead", dead+" github dead 1")
		o.sees("explain guid-1", "Event "+event, "github: dead", "the receiver answered 418")
		require.Equal(t, "dead", o.reads("explain "+event, "items.0.fates.0.reason"))
		o.isRefused("explain guid-2", "webhook refused")
		o.sees("show "+dead, "state dead", "failed 418")
		o.sees("show "+event, "headers.x-github-delivery guid-1", `"a": "\u009b2J"`)
		require.Equal(t, "{\"a\": \"\u009b2J\"}", o.sees("show --payload "+dead))
		require.Equal(t, `["github",1]`, o.reads("queues show github", "[name,counts.dead]"))
		o.sees("queues attempts github", "failed 418")
		o.isRefused("sources delete github", "(1 dead); add --force")

		o.sees("queues pause github")
		o.sees("replay "+event, "github pending")
		o.sees("explain guid-1", "github: paused", "github: replayed")
		o.sees("queues resume github")
		f.Await("github", 1, waybill.Dead)
		receiver.Answer(http.StatusOK)
		o.sees("replay --queue github --since 1h", "Queued 1.")
		f.Await("github", 1, waybill.Completed)
		o.sees("sources delete github")
		require.Equal(t, "ok", o.reads("doctor", `items.#(check=="reaper").level`))
	})
}

func TestACommandWithNoServerTakesTheAdminToken(t *testing.T) {
	file := filepath.Join(t.TempDir(), "waybill.db")
	with := func(environment ...string) operator {
		return operator{t, append(environment, "WAYBILL_DB=sqlite://"+file)}
	}
	with().sees("schema apply")
	require.NoError(t, os.WriteFile(file+".admin-token", []byte("generated-by-serve\n"), 0o600))
	with("WAYBILL_TOKEN=generated-by-serve").sees("keys")
	with("WAYBILL_TOKEN="+fixture.AdminToken, "WAYBILL_ADMIN_TOKEN="+fixture.AdminToken).sees("keys")
	with("WAYBILL_TOKEN=generated-by-serve", "WAYBILL_ADMIN_TOKEN="+fixture.AdminToken).isRefused("keys", "not the admin token")
	with("WAYBILL_TOKEN=another").isRefused("keys", "not the admin token")
}

func TestCommandsWorkThroughAServerWithAKey(t *testing.T) {
	fixture.EachSending(t, func(t *testing.T, f *fixture.Fixture, receiver *fixture.Receiver) {
		server := "WAYBILL_SERVER=" + f.Serve().URL
		admin := operator{t, []string{server, "WAYBILL_ADMIN_TOKEN=" + fixture.AdminToken}}
		admin.isRefused("keys create portal --scopes admin --tenant=", "--tenant is empty")
		acme := operator{t, []string{server, "WAYBILL_TOKEN=" + admin.reads("keys create portal --scopes read,emit,subscriptions --tenant acme", "token")}}
		admin.sees("consumers put billing --event-types invoice.*", "event_types invoice.*")
		missed := acme.sees("emit invoice.sent --subject \x1b[2J")

		acme.sees("subscriptions create --name crm --header X-Key=a=b --rate-limit 50 --url "+receiver.URL, "secret whsec_", "tenant acme")
		acme.sees("subscriptions test crm", "outcome succeeded")
		require.Equal(t, "a=b", receiver.Next().Header.Get("X-Key"))
		acme.sees(`emit invoice.paid {"n":1.50}`)
		require.Equal(t, `{"n":1.50}`, string(receiver.Next().Body))
		acme.sees("subscriptions backfill crm --since 2020-01-01", "Queued 1, and skipped 1")
		require.Equal(t, missed, receiver.Next().Header.Get("Webhook-Id"))
		require.Equal(t, `{"url":"`+receiver.URL+`"}`, acme.reads("subscriptions update crm --rate-limit 0", "{url,rate_limit}"))
		acme.sees("subscriptions rotate crm", "secret whsec_")
		acme.sees("subscriptions disable crm")
		acme.sees("subscriptions", "crm acme * disabled")
		acme.sees("list events --type invoice.sent", `\x1b[2J`)
		acme.isRefused("emit invoice.paid {n:1}", "not JSON")
		acme.isRefused("sources", "reaches only subscriptions")
		receiver.Answer(http.StatusGone)
		acme.isRefused("subscriptions test crm", "not delivered")

		require.Equal(t, "2", admin.reads("status", "consumers.0.lag_events"))
		admin.sees("consumers seek billing --position 2", "lag_events 0")
		admin.sees("consumers delete billing")
		admin.sees("subscriptions delete crm --force")
		admin.sees("keys revoke " + admin.reads("keys", "items.0.id"))
		acme.isRefused("status", "revoked")
	})
}

func TestFailedTestEventIsPutDownToTheCommandOnlyIfNoReceiverAnswered(t *testing.T) {
	fixture.EachSending(t, func(t *testing.T, f *fixture.Fixture, receiver *fixture.Receiver) {
		const failed, hint = "the test event was not delivered", "this command sent it, with its own sender settings"
		o := operator{t, []string{"WAYBILL_DB=" + f.DB.URL, "WAYBILL_SECRET_KEY=" + fixture.SecretKey}}
		o.sees("subscriptions create --name crm --url " + receiver.URL)
		o.isRefused("subscriptions test crm", hint) // The replica may send to loopback, and the command may not.

		receiver.Answer(http.StatusTeapot)
		output, err := invoke(t, o.environment, "subscriptions", "test", "crm", "--sender-allow-networks", "127.0.0.1")
		require.EqualError(t, err, failed)
		require.Contains(t, output, "status 418")
	})
}

func TestCommandsCreateNoTablesInTheWrongDatabase(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *dbtest.DB) {
		db.Exec(t, "CREATE TABLE orders (id integer)")
		o := operator{t, []string{"WAYBILL_DB=" + db.URL}}
		o.isRefused("emit lost.one", "check that db and schema.name")
		o.sees("track orders --remove", "is not tracked")
		_, err := db.SQL.ExecContext(t.Context(), "DELETE FROM waybill_outbox")
		require.Error(t, err)
		require.NoFileExists(t, strings.TrimPrefix(db.URL, "sqlite:")+".secret-key")
	})
}

func TestCommandDoesNotSetAsideAnEventThatTheRelayWouldTake(t *testing.T) {
	fixture.Installed.Each(t, func(t *testing.T, db *dbtest.DB) {
		stop := fixture.Run(t, fixture.Open(t, db.URL, waybill.Options{MaxOutboxPayload: 5000}))
		dbtest.Eventually(t, "the relay has begun", func() bool { return db.Count(t, "waybill_meta WHERE value = 5000") == 1 })
		stop()
		db.Exec(t, "INSERT INTO waybill_outbox (type, payload) VALUES ('fits', ?), ('over', ?)", strings.Repeat("x", 5000), strings.Repeat("x", 5001))
		o := operator{t, []string{"WAYBILL_DB=" + db.URL, "WAYBILL_OUTBOX_MAX_PAYLOAD=1KiB"}}
		require.Equal(t, `["fits"]`, o.reads("list", "items.#.type"))
		o.sees("list rejected", `"over"`)
	})
}

func TestCommandStoresNoSecretUnderAKeyThatIsNotTheReplicas(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		f.Subscribe(waybill.SubscriptionOptions{Name: "crm"})
		o := operator{t, []string{"WAYBILL_DB=" + f.DB.URL, "WAYBILL_SECRET_KEY=" + secret.GenerateKey()}}
		for _, command := range []string{"sources put a --provider github --secret s", "subscriptions create", "subscriptions rotate crm", "subscriptions update crm --header A=b"} {
			o.isRefused(command, "not the replicas' key")
		}
		o.sees("subscriptions disable crm")
		output, err := invoke(t, o.environment, "doctor")
		require.Error(t, err)
		require.Contains(t, output, "failure secrets 1 stored secrets cannot be read")
	})
}

func TestEveryCommandReadsAnIDOrANameInTheSameWay(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		o := operator{t, []string{"WAYBILL_DB=" + f.DB.URL}}
		first := f.Dead(waybill.NewEvent{Key: "first", Type: "one"}).String()
		event := f.Get(f.Dead(waybill.NewEvent{Key: first, Type: "two"})).EventID.String()
		for _, command := range []string{"show ", "replay ", "cancel ", "discard "} {
			o.isRefused(command+first, "could mean "+event+" or delivery/"+first)
		}
		o.sees("show delivery/"+first, "event_type one")
		o.sees("show first", "type one")
		o.sees("replay first", "pending")
		o.sees("cancel first", "dropped")
		o.isRefused("discard first", "no delivery to discard")

		f.Subscribe(waybill.SubscriptionOptions{Name: "sub_main"})
		f.Publish(waybill.OutboxEvent{Type: "a"})
		o.sees("queues pause sub_main")
		o.sees("subscriptions show sub_main", "paused true")
		o.sees("list deliveries --queue sub_main", "sub_main pending")
		o.isRefused("subscriptions update sub_main --event-types=", "nothing to change")
	})
}

func TestTailShowsEachNewEventOnce(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		for _, eventType := range []string{"a.1", "a.2", "a.3"} {
			f.Happen(eventType)
		}
		ctx, stop := context.WithCancel(t.Context())
		output := &dbtest.Log{}
		ended := dbtest.Go(func() error {
			return run(ctx, []string{"tail", "-n", "2", "--type", "a.*", "--json", "--db", f.DB.URL}, nil, output, t.Output())
		})
		output.Await(t, "a.3")
		f.Happen("b.1")
		f.Put(waybill.NewEvent{Type: "a.4"})
		output.Await(t, "a.4")
		f.Happen("a.5")
		output.Await(t, "a.5")
		stop()
		require.NoError(t, dbtest.Receive(t, ended))
		require.Equal(t, `["a.2","a.3","a.4","a.5"]`, gjson.Get(output.String(), "..#.type").Raw)
	})
}

func TestDoctorExitsWithAnErrorOnlyForAFailure(t *testing.T) {
	dbtest.On(t, []database.Dialect{database.Postgres}, func(t *testing.T, db *dbtest.DB) {
		o := operator{t, []string{"WAYBILL_DB=" + db.URL}}
		o.sees("doctor", "warning schema", "Remedy:")
		o.isRefused("doctor --schema-mode verify", "a check has failed")
	})
}

func TestCompletionOffersCommandsFlagsAndValues(t *testing.T) {
	t.Parallel()
	for words, want := range map[string]string{
		"su": "subscriptions", "source r": "rotate", "--json keys ": "list create revoke", "replay --qu": "--queue", "list --sub": "--subject",
		"sources put a --provider git": "gitea github gitlab", "completion ": "bash zsh fish", "emit --file ": "",
	} {
		require.Equal(t, want, operator{t: t}.sees(completeWord+" "+words), words)
	}
}
