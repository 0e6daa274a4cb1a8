package cli

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
	"github.com/waybillhq/waybill/pkg/outbox"
)

// emitter commits or rolls back transactions of one to three events, after a random delay. It returns the subjects of
// those that it committed, in order.
func emitter(t *testing.T, db *dbtest.DB, name, transactions int, done *atomic.Int32) (committed []string) {
	emit, err := outbox.New(outbox.Options{Dialect: outbox.Dialect(db.Dialect)})
	random := rand.New(rand.NewPCG(1, uint64(name)))
	for n := 0; n < transactions && assert.NoError(t, err); n++ {
		tx := db.Begin(t)
		var subjects []string
		for i := range 1 + random.IntN(3) {
			subjects = append(subjects, fmt.Sprintf("%d/%03d/%d", name, n, i))
			_, err = emit.Emit(t.Context(), tx, outbox.Event{Type: "t", Subject: subjects[i]})
			assert.NoError(t, err)
		}
		if db.Dialect != database.SQLite { // There the delay would only add up.
			time.Sleep(time.Duration(random.IntN(40)) * time.Millisecond)
		}
		if random.IntN(5) == 0 {
			err = tx.Rollback()
		} else if err = tx.Commit(); err == nil {
			committed = append(committed, subjects...)
		}
		done.Add(1)
	}
	return committed
}

// reader is one consumer over HTTP. It returns the subjects that it got, up to the last event.
func reader(t *testing.T, s *service, name string, batchSize int) (subjects []string) {
	for giveUp := time.Now().Add(2 * dbtest.Patience); !slices.Contains(subjects, "last") && !t.Failed() && time.Now().Before(giveUp); {
		answer := s.Call("POST /v1/consumers/"+name+"/claim", fmt.Sprintf(`{"max": %d, "lease": "1h", "wait": "1s"}`, batchSize))
		var batch struct {
			Token  string
			Events []struct {
				Position int
				Subject  string
			}
		}
		assert.Equal(t, http.StatusOK, answer.Status, answer.Body)
		assert.NoError(t, json.Unmarshal([]byte(answer.Body), &batch))
		for _, e := range batch.Events {
			subjects = append(subjects, e.Subject)
			assert.Len(t, subjects, e.Position, "positions have no gaps")
		}
		if batch.Token != "" {
			assert.Equal(t, http.StatusNoContent, s.Call("POST /v1/consumers/"+name+"/ack", `{"token": "`+batch.Token+`"}`).Status)
		}
	}
	return subjects
}

func TestSixteenEmittersAndThreeRelaysOneOfWhichIsKilled(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *dbtest.DB) {
		const emitters, transactions = 16, 30
		replicas := make([]*service, 3)
		for i := range replicas {
			replicas[i] = start(t, t.TempDir(), credentials, "--db", db.URL).ready(t)
		}
		var readers, writers []<-chan []string
		for i, size := range []int{1000, 7, 50} {
			replicas[0].Call(fmt.Sprint("PUT /v1/consumers/c", i), "").Is(http.StatusOK)
			readers = append(readers, dbtest.Go(func() []string { return reader(t, replicas[i%2], fmt.Sprint("c", i), size) }))
		}
		var done atomic.Int32
		for name := range emitters {
			writers = append(writers, dbtest.Go(func() []string { return emitter(t, db, name, transactions, &done) }))
		}

		// An emitter's statements are all on waybill_outbox, so nobody may ever be seen waiting for a lock there.
		// PostgreSQL reads a session's query before its wait, so a relay's poll of that table can appear with its later
		// wait for the log. Only the emitters run the INSERT.
		waiting := db.Pick("performance_schema.data_locks WHERE object_schema = DATABASE() AND object_name = 'waybill_outbox' AND lock_status = 'WAITING'",
			"pg_stat_activity WHERE datname = current_database() AND query LIKE '%INSERT INTO %waybill_outbox%' AND wait_event_type = 'Lock' AND wait_event <> 'extend'",
			"waybill_meta WHERE false")
		for _, progress := range []int32{emitters * transactions / 2, emitters * transactions} {
			dbtest.Eventually(t, "the emitters get on", func() bool {
				require.Zero(t, db.Count(t, waiting))
				return done.Load() >= progress || t.Failed()
			})
			_ = replicas[2].process.Kill() // The second time it is gone already.
		}

		var committed [][]string
		for _, writer := range writers {
			committed = append(committed, dbtest.Receive(t, writer))
		}
		db.Exec(t, "INSERT INTO waybill_outbox (type, subject) VALUES ('t', 'last')")
		order := dbtest.Receive(t, readers[0])
		require.Len(t, order, len(slices.Concat(committed...))+1)
		for name, want := range committed {
			require.Equal(t, want, slices.DeleteFunc(slices.Clone(order), func(s string) bool { return !strings.HasPrefix(s, fmt.Sprint(name, "/")) }))
		}
		require.Equal(t, order, dbtest.Receive(t, readers[1]))
		require.Equal(t, order, dbtest.Receive(t, readers[2]))
		require.NotContains(t, replicas[0].log.String()+replicas[1].log.String(), "level=ERROR")
	})
}

func TestTrackPrintsOrInstallsItsTriggers(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *dbtest.DB) {
		db.Exec(t, "CREATE TABLE users (id bigint PRIMARY KEY, org text, a text, b text)")
		track := func(want string, args ...string) {
			output, err := invoke(t, []string{"WAYBILL_DB=" + db.URL}, append([]string{"track", "users"}, args...)...)
			require.NoError(t, err)
			require.Contains(t, output, want)
			db.Exec(t, "INSERT INTO users SELECT count(*), 'acme', 'x', 'y' FROM users")
		}
		track("CREATE TRIGGER waybill_track", "--dry-run")
		track(`"users" is tracked`, "--prefix", "user", "--tenant-column", "org", "--actor", "'cli'", "--exclude", "a,b")
		track(`"users" is not tracked`, "--remove")

		events := fixture.New(t, db, db.URL, waybill.Options{}).History(waybill.EventFilter{})
		require.Len(t, events, 1)
		require.Equal(t, []string{"user.created", "acme", "cli"}, []string{events[0].Type, events[0].Tenant, events[0].Actor})
		require.JSONEq(t, `{"table": "users", "row": {"id": 1, "org": "acme"}}`, string(events[0].Payload))
	})
}
