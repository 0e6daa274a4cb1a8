package storage_test

import (
	"crypto/rand"
	"fmt"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
	"github.com/waybillhq/waybill/pkg/storage"
)

// counting counts the times that a client sends again after an answer.
type counting struct {
	net.Conn
	trips    *atomic.Int64
	answered atomic.Bool
}

func (c *counting) Read(data []byte) (int, error) {
	n, err := c.Conn.Read(data)
	if n > 0 && c.answered.Swap(false) {
		c.trips.Add(1)
	}
	return n, err
}

func (c *counting) Write(data []byte) (int, error) {
	c.answered.Store(true)
	return c.Conn.Write(data)
}

// onCountedLink returns a fixture, and a check that an operation needs only so many round trips. That has several tries,
// since a statement must be prepared once, and the version checked each second.
func onCountedLink(t *testing.T, db *dbtest.DB) (f *fixture.Fixture, takes func(trips int64, prepare, operation func())) {
	t.Helper()
	var trips atomic.Int64
	link := dbtest.NewLink(t, *db.ParsedURL(t), func(client net.Conn) net.Conn { return &counting{Conn: client, trips: &trips} })
	return fixture.New(t, db, link.URL, waybill.Options{}), func(want int64, prepare, operation func()) {
		t.Helper()
		var counts []int64
		for len(counts) < 30 && !slices.Contains(counts, want) {
			prepare()
			before := trips.Load()
			operation()
			counts = append(counts, trips.Load()-before)
		}
		require.Equal(t, want, slices.Min(counts), counts)
	}
}

// withPayloads is for an operation that reads some. Vitess must be told to stream them, and afterwards to stop.
func withPayloads(trips int64) int64 {
	if dbtest.BehindVitess() {
		return trips + 1
	}
	return trips
}

// wantsOfAll asks for so many deliveries of each queue that has a URL.
func wantsOfAll(t *testing.T, f *fixture.Fixture, most int32) []storage.Want {
	t.Helper()
	ids, err := database.QueryAll(t.Context(), f.DB.SQL, func(id *int64) []any { return []any{id} },
		"SELECT id FROM waybill_queues WHERE url IS NOT NULL ORDER BY id")
	require.NoError(t, err)
	return slicex.Map(ids, func(id int64) storage.Want { return storage.Want{QueueID: id, Max: most, MaxBytes: 1 << 20} })
}

func claimToSend(t *testing.T, f *fixture.Fixture, wants []storage.Want) []storage.Turn {
	t.Helper()
	turns, err := storage.UpkeepOf(f.Store).ClaimForSender(t.Context(), storage.Room{Wants: wants, Budget: boundless{}, Grace: time.Hour})
	require.NoError(t, err)
	return turns
}

// recordAll reports that each was delivered, and returns how many there were.
func recordAll(t *testing.T, f *fixture.Fixture, turns []storage.Turn) int {
	t.Helper()
	var reports []storage.Report
	for _, turn := range turns {
		for _, claimed := range turn.Claimed {
			reports = append(reports, storage.Report{Lease: claimed.Lease, Target: turn.Target, Attempt: storage.Attempt{Outcome: storage.AttemptSucceeded}})
		}
	}
	results, err := storage.UpkeepOf(f.Store).Record(t.Context(), reports, time.Hour)
	require.NoError(t, err)
	require.Empty(t, slicex.Filter(results, func(err error) bool { return err != nil }))
	return len(reports)
}

func TestRoundTripsOfSendingDoNotGrowWithTheQueues(t *testing.T) {
	fixture.Installed.On(t, onServers, func(t *testing.T, db *dbtest.DB) {
		f, takes := onCountedLink(t, db)
		for range 20 {
			f.Subscribe(waybill.SubscriptionOptions{QueueOptions: waybill.QueueOptions{URL: oldURL}})
		}
		var turns []storage.Turn
		wants, happen := wantsOfAll(t, f, 8), func() { f.Happen("a") }
		claim := func() { turns = claimToSend(t, f, wants) }
		takes(withPayloads(2), happen, claim)
		takes(2, func() { happen(); claim() }, func() { require.Equal(t, 20, recordAll(t, f, turns)) })

		for range 20 {
			f.Subscribe(waybill.SubscriptionOptions{QueueOptions: waybill.QueueOptions{URL: oldURL, MaxInFlight: 1000, RateLimit: 1e6}})
		}
		wants = wantsOfAll(t, f, 8)
		takes(withPayloads(5), happen, claim)
	})
}

func TestCatalogueCostsATenantsSendingNoRoundTrip(t *testing.T) {
	fixture.Installed.On(t, onServers, func(t *testing.T, db *dbtest.DB) {
		f, takes := onCountedLink(t, db)
		endpointOf(f, "acme", "")
		wants := wantsOfAll(t, f, 8)
		for _, isInternal := range []bool{false, true} {
			putType(t, f, "b", storage.EventTypeOptions{Internal: isInternal})
			takes(withPayloads(2), func() { forAcme(f, "a") }, func() { require.Len(t, claimToSend(t, f, wants)[0].Claimed, 1) })
		}
	})
}

func TestOrderedSubjectAdvancesInSixRoundTrips(t *testing.T) {
	fixture.Installed.On(t, onServers, func(t *testing.T, db *dbtest.DB) {
		f, takes := onCountedLink(t, db)
		f.Subscribe(waybill.SubscriptionOptions{QueueOptions: waybill.QueueOptions{URL: oldURL, Mode: waybill.Ordered}})
		f.Publish(slices.Repeat([]waybill.OutboxEvent{{Type: "a", Subject: "s"}}, 50)...)
		wants := wantsOfAll(t, f, 8)
		takes(withPayloads(6), func() {}, func() { require.Equal(t, 1, recordAll(t, f, claimToSend(t, f, wants))) })
	})
}

func TestWebhookIsStoredInThreeOrFourRoundTrips(t *testing.T) {
	fixture.Installed.On(t, onServers, func(t *testing.T, db *dbtest.DB) {
		f, takes := onCountedLink(t, db)
		putGitHub(t, f, storage.SourceOptions{Secret: fixture.GitHubSecret})
		trips := map[database.Dialect]int64{database.Postgres: 3, database.MySQL: 4}[db.Dialect]
		takes(trips, func() {}, func() {
			receipt, err := receive(t, f.Client, fixture.GitHubHeaders("push", rand.Text(), []byte("{}")), "{}")
			require.NoError(t, err)
			require.False(t, receipt.Duplicate)
		})
	})
}

func TestQueuesThatGrowSuddenlyEachGetTheirOldestDeliveries(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		for range 4 {
			f.Subscribe(waybill.SubscriptionOptions{QueueOptions: waybill.QueueOptions{URL: oldURL}})
		}
		wants := wantsOfAll(t, f, 3)
		require.Zero(t, recordAll(t, f, claimToSend(t, f, wants)), "the next walk is a shared one")
		types := make([]string, 499) // The shared walk then ends two rows into the third queue.
		for i := range types {
			types[i] = fmt.Sprint(i)
		}
		f.Happen(types...)
		for _, turn := range claimToSend(t, f, wants) {
			require.Equal(t, types[:3], slicex.Map(turn.Claimed, func(c storage.Claimed) string { return c.Event.Type }))
			require.True(t, turn.More)
		}
	})
}

func TestLimitThatIsNewBindsAQueueWhichWasWalkedBeforeItWasRead(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		subscription := f.Subscribe(waybill.SubscriptionOptions{QueueOptions: waybill.QueueOptions{URL: oldURL}})
		wants := wantsOfAll(t, f, 8)
		claimToSend(t, f, wants)
		f.Happen("a", "b", "c")
		f.Change(subscription.ID, waybill.SubscriptionChange{Paused: new(true)})
		require.Empty(t, claimToSend(t, f, wants)[0].Claimed)

		f.Change(subscription.ID, waybill.SubscriptionChange{Paused: new(false)})
		require.Len(t, claimToSend(t, f, wantsOfAll(t, f, 1))[0].Claimed, 1)
		f.Change(subscription.ID, waybill.SubscriptionChange{MaxInFlight: new(2)})
		require.Len(t, claimToSend(t, f, wants)[0].Claimed, 1)
		require.True(t, claimToSend(t, f, wants)[0].Full)
	})
}

func TestSenderLocksNothingInAQueueThatIsForClaims(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		f.Add("a")
		wants := []storage.Want{{QueueID: dbtest.Value[int64](t, f.DB, "SELECT id FROM waybill_queues"), Max: 8, MaxBytes: 1000}}
		claimToSend(t, f, wants)
		storage.BeforeCommit(f.Store, sync.OnceFunc(func() {
			require.Equal(t, 1, f.DB.Count(t, "(SELECT 1 FROM waybill_deliveries"+f.DB.Pick(" FOR UPDATE SKIP LOCKED", " FOR UPDATE SKIP LOCKED", "")+") free"))
		}))
		claimToSend(t, f, wants)
	})
}

func TestWebhookThatLosesARaceKeepsItsConnection(t *testing.T) {
	fixture.Installed.On(t, onServers, func(t *testing.T, db *dbtest.DB) {
		f := fixture.New(t, db, db.URL, waybill.Options{})
		putGitHub(t, f, storage.SourceOptions{Secret: fixture.GitHubSecret})
		var opened atomic.Int64
		link := dbtest.NewLink(t, *db.ParsedURL(t), func(client net.Conn) net.Conn {
			opened.Add(1)
			return client
		})
		loser, header := fixture.Open(t, link.URL, waybill.Options{}), fixture.GitHubHeaders("push", "1", []byte("{}"))
		var receipt storage.Receipt
		post := func() (err error) {
			receipt, err = receive(t, loser, header, "{}")
			return err
		}
		finish := stall(t, f, func(c *waybill.Client) error {
			_, err := receive(t, c, header, "{}")
			return err
		})
		require.NoError(t, loser.Ping(t.Context()))
		before := opened.Load()
		require.NoError(t, behind(t, f, finish, post))
		require.True(t, receipt.Duplicate)
		require.Equal(t, before, opened.Load())
		require.Equal(t, 1, db.Count(t, "waybill_deliveries"))
	})
}

func TestMySQLWorksWhereSeveralStatementsInOnePacketAreRefused(t *testing.T) {
	dbtest.On(t, []database.Dialect{database.MySQL}, func(t *testing.T, db *dbtest.DB) {
		address := db.ParsedURL(t)
		address.RawQuery = "multiStatements=false"
		f := fixture.New(t, db, address.String(), waybill.Options{})
		f.Add("a")
		require.NoError(t, f.Complete(t.Context(), f.TakeOne().Lease))
	})
}
