package chaos

import (
	"database/sql"
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/testkit/dbserver"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
)

// cluster is the database. Its own pool goes straight to the primary, past every link.
type cluster struct {
	*dbtest.DB

	// hosts are in the order of the URL, which a failover does not change.
	hosts []string

	// These are nil on a server that other tests are using. Only PostgreSQL has a standby.
	primary, standby *dbserver.Server

	// keyspace is nil for a single database.
	keyspace *keyspace
}

func sharedCluster(db *dbtest.DB) *cluster {
	u, _ := url.Parse(db.URL) // It was made from one.
	return &cluster{DB: db, hosts: []string{u.Host}}
}

// ownCluster is fully durable. On PostgreSQL, each commit also waits for the standby.
func ownCluster(t *testing.T, dialect database.Dialect, version string) *cluster {
	c := &cluster{DB: &dbtest.DB{Dialect: dialect, Name: "chaos"}}
	add := func(engine dbserver.Engine, flags ...string) *dbserver.Server {
		server, err := engine.New(t.Context(), version, flags...)
		require.NoError(t, err)
		t.Cleanup(func() { require.NoError(t, server.Remove()) })
		c.hosts = append(c.hosts, fmt.Sprint("127.0.0.1:", server.Port))
		return server
	}
	if dialect == database.MySQL {
		c.primary, c.Driver = add(dbserver.MySQL), "mysql"
		require.NoError(t, c.primary.Initialise(t.Context()))
	} else {
		flags := []string{"--synchronous_standby_names=*", "--max_connections=200"}
		c.primary, c.standby, c.Driver = add(dbserver.Postgres, flags...), add(dbserver.Postgres, flags...), "pgx"
		require.NoError(t, c.primary.Initialise(t.Context()))
		require.NoError(t, c.standby.Follow(t.Context(), c.primary))
	}
	c.URL = c.primary.URL
	admin := c.connect(t)
	_, err := admin.ExecContext(t.Context(), "CREATE DATABASE "+c.Name)
	require.NoError(t, err)
	c.URL = strings.Replace(c.URL, fmt.Sprint(c.primary.Port, "/", dialect), fmt.Sprint(c.primary.Port, "/", c.Name), 1)
	c.SQL = c.connect(t)
	return c
}

func (c *cluster) connect(t *testing.T) *sql.DB {
	pool, err := sql.Open(c.Driver, c.dsn(c.hosts))
	require.NoError(t, err)
	pool.SetConnMaxLifetime(time.Second)
	t.Cleanup(func() { require.NoError(t, pool.Close()) })
	return pool
}

func (c *cluster) parsed(hosts []string) *url.URL {
	u, _ := url.Parse(c.URL) // It was made from one.
	u.Host = strings.Join(hosts, ",")
	return u
}

// dsn is for sql.Open. Unlike Waybill, a driver has to be told to look for the primary.
func (c *cluster) dsn(hosts []string) string {
	u := c.parsed(hosts)
	if len(hosts) > 1 {
		u.RawQuery += "&target_session_attrs=read-write"
	}
	return c.DSNOf(u)
}

// restart tries for a while, since the processes that were killed may not have let go of everything yet.
func (c *cluster) restart(t *testing.T, start func() error) {
	err := start()
	for giveUp := time.Now().Add(10 * time.Second); err != nil && time.Now().Before(giveUp); err = start() {
		time.Sleep(100 * time.Millisecond)
	}
	require.NoError(t, err)
}

// awaitStandby is for after a restart. Until it is back, commits wait for it.
func (c *cluster) awaitStandby(t *testing.T) {
	dbtest.Eventually(t, "the standby is synchronous", func() bool {
		return c.standby == nil || c.SQL.QueryRowContext(t.Context(), "SELECT 1 FROM pg_stat_replication WHERE sync_state = 'sync'").Scan(new(int)) == nil
	})
}

// watch makes the application's table, and has the server itself note each change to a finished delivery.
func (c *cluster) watch(t *testing.T) {
	if c.keyspace != nil {
		c.keyspace.watch(t)
		return
	}
	c.Exec(t, "CREATE TABLE ledger (id serial PRIMARY KEY, line varchar(100))")
	c.Exec(t, "CREATE TABLE changes (id serial PRIMARY KEY, line varchar(100))")
	c.noteChanges(t, "waybill_deliveries", "changes")
}

func (c *cluster) noteChanges(t *testing.T, deliveries, changes string) {
	const finished = `OLD.state IN ('completed', 'dead', 'superseded', 'dropped')
		AND (NEW.state <> OLD.state OR NEW.attempts <> OLD.attempts OR NEW.due_at <> OLD.due_at OR NEW.lease_token <> OLD.lease_token)`
	note := "INSERT INTO " + changes + " (line) VALUES (concat('delivery ', OLD.id, ' went from ', OLD.state, ' to ', NEW.state))"
	c.trigger(t, "note_"+deliveries, "AFTER UPDATE ON "+deliveries, finished, note)
}

func (c *cluster) changes(t *testing.T) ([]string, error) {
	if c.keyspace != nil {
		return c.keyspace.changes(t)
	}
	return c.lines(t, "SELECT line FROM changes")
}

// latestEffects has the keys of the ledger's newest rows.
func (c *cluster) latestEffects(t *testing.T) ([]string, error) {
	if c.keyspace != nil { // Each shard counts its own ids.
		return c.lines(t, "SELECT line FROM ledger ORDER BY made_at DESC LIMIT 300")
	}
	return c.lines(t, "SELECT line FROM ledger ORDER BY id DESC LIMIT 300")
}

// unfinished has a line for each thing that Waybill has yet to do.
func (c *cluster) unfinished(t *testing.T) ([]string, error) {
	if c.keyspace != nil {
		return c.keyspace.unfinished(t)
	}
	return c.lines(t, leftToDo)
}

const leftToDo = `SELECT concat('delivery ', id, ' is ', state) FROM waybill_deliveries WHERE state NOT IN ('completed', 'removed')
	UNION ALL SELECT concat('row ', id, ' is staged') FROM waybill_outbox UNION ALL SELECT concat('row ', id, ' was rejected') FROM waybill_rejected
	UNION ALL SELECT 'the consumer is behind' FROM waybill_consumers c, waybill_meta m WHERE m.name = 'log_head' AND c.position < m.value`

// trigger has the server run a statement for each row that meets a condition.
func (c *cluster) trigger(t *testing.T, name, event, condition, statement string) {
	body := "IF " + condition + " THEN " + statement + "; END IF"
	if c.Dialect == database.Postgres {
		c.Exec(t, "CREATE FUNCTION "+name+"() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN "+body+"; RETURN NEW; END $$")
		body = "EXECUTE FUNCTION " + name + "()"
	}
	c.Exec(t, "CREATE TRIGGER "+name+" "+event+" FOR EACH ROW "+body)
}

// lines runs a query for one column of text.
func (c *cluster) lines(t *testing.T, query string) (lines []string, _ error) {
	conn, err := c.SQL.Conn(t.Context())
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	err = database.EachRow(t.Context(), conn, query, nil, func(rows *sql.Rows) error {
		lines = append(lines, "")
		return rows.Scan(&lines[len(lines)-1])
	})
	return lines, err
}
