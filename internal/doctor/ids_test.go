package doctor

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
)

func TestIDsThatAreBehindTheRowsWhichReferToThemAreFoundAndMended(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		f.Add("one")
		f.DB.Exec(t, "UPDATE waybill_deliveries SET event_id = 5000")
		obey(t, f.DB, examine(t, f.DB.URL, verified).is(t, "ids", Failure, "waybill_events (up to 5000)"))
		examine(t, f.DB.URL, verified).is(t, "ids", OK)
		f.Add("two")
		require.Equal(t, 1, f.DB.Count(t, "waybill_events WHERE id > 5000"))
	})
}

func TestSequencesThatARestoreLeftBehindAreFoundWithTheLeastRights(t *testing.T) {
	t.Parallel()
	db := fixture.Installed.New(t, database.Postgres)
	f := fixture.New(t, db, db.URL, waybill.Options{})
	role := newcomer(t, db)
	db.Exec(t, "GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA public TO "+role.Name)
	examine(t, role.URL, verified).is(t, "ids", OK, "could also check")

	// The oldest rows have been removed, so writes succeed until the sequence reaches the others.
	db.Exec(t, "ALTER TABLE waybill_events ALTER id RESTART WITH 900")
	f.Add("one")
	db.Exec(t, "ALTER TABLE waybill_events ALTER id RESTART")
	examine(t, db.URL, verified).is(t, "ids", Failure, "waybill_events (up to 900)")
	r := examine(t, role.URL, verified)
	r.is(t, "writes", OK)
	obey(t, db, r.is(t, "ids", Failure, "waybill_events", "up to 900"))
	examine(t, role.URL, verified).is(t, "ids", OK)

	// Here the very first write fails, and so shows no id.
	db.Exec(t, "ALTER TABLE waybill_queues ALTER id RESTART")
	obey(t, db, examine(t, role.URL, verified).is(t, "ids", Failure, "waybill_queues"))
	examine(t, role.URL, verified).isWell(t, "transactions")

	db.Script(t, `ALTER TABLE waybill_api_keys ALTER id DROP IDENTITY;
		CREATE SEQUENCE key_ids OWNED BY waybill_api_keys.id;
		ALTER TABLE waybill_api_keys ALTER id SET DEFAULT nextval('key_ids');
		`)
	obey(t, db, examine(t, role.URL, verified).is(t, "ids", Failure, "may not take ids from public.key_ids"))
	examine(t, role.URL, verified).is(t, "ids", OK)
}

func TestIDsThatAreRunningOutAreFound(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *dbtest.DB) {
		install(t, db, "")
		for i, id := range []string{"9000000000000000000", "9223372036854775000"} {
			db.Exec(t, db.Pick("ALTER TABLE waybill_rejected AUTO_INCREMENT = "+id, "ALTER TABLE waybill_rejected ALTER id RESTART WITH "+id,
				"REPLACE INTO sqlite_sequence (rowid, name, seq) VALUES (99, 'waybill_rejected', "+id+")"))
			examine(t, db.URL, verified).is(t, "ids", []Level{Warning, Failure}[i], "waybill_rejected has", "ids left")
		}
		db.Exec(t, "INSERT INTO waybill_rejected (id, reason, rejected_at, type) VALUES (9223372036854775807, '', 0, '')")
		examine(t, db.URL, verified).is(t, "ids", Failure, "waybill_rejected has 0 ids left")
		if db.Dialect == database.Postgres {
			db.Exec(t, "DELETE FROM waybill_rejected")
			db.Exec(t, "ALTER TABLE waybill_rejected ALTER id RESTART SET MAXVALUE 1000")
			obey(t, db, examine(t, db.URL, verified).is(t, "ids", Failure, "1000 ids left"))
			examine(t, db.URL, verified).is(t, "ids", OK)
		}
	})
}
