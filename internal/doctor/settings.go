package doctor

import (
	"context"

	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/database"
)

// badSetting is a way in which a server can be set up wrongly. Its condition is SQL that is true if it is.
type badSetting struct {
	level                      Level
	condition, problem, remedy string
}

// setOnMySQL is a remedy. A session keeps the values that it began with, so the replicas need new ones.
func setOnMySQL(assignment string) string {
	return "restart Waybill after you change it in the server's parameters, or " + asAdministrator("SET PERSIST "+assignment)
}

func setOnPostgres(assignment string) string {
	return "remove it from the role, the database and the URL; if it is the server's own, " +
		asAdministrator("ALTER SYSTEM SET "+assignment, "SELECT pg_reload_conf()")
}

// cutsResultsShort says nothing on Vitess, where a vtgate keeps that variable itself and a tablet sets its own limit.
const cutsResultsShort = "@@sql_select_limit < 1000000"

// badSettings leave out what a session of Waybill's sets for itself, and sql_mode, of which every value works.
var badSettings = map[database.Dialect][]badSetting{
	database.MySQL: {
		{
			Failure, "@@log_bin AND @@sql_log_bin AND @@binlog_format = 'STATEMENT'",
			"binlog_format is STATEMENT, under which InnoDB refuses every write at READ COMMITTED",
			setOnMySQL("binlog_format = 'ROW'"),
		},
		{
			Failure, "@@innodb_force_recovery > 0",
			"innodb_force_recovery is on, under which InnoDB refuses every write",
			"finish the recovery, and start the server without that option",
		},
		{
			Failure, "@@completion_type <> 'NO_CHAIN'",
			"completion_type makes each COMMIT begin a transaction or hang up, so an emit can stay uncommitted",
			setOnMySQL("completion_type = 'NO_CHAIN'"),
		},
		{
			Failure, cutsResultsShort,
			"sql_select_limit cuts results short without an error, so an event can miss its subscriptions",
			setOnMySQL("sql_select_limit = DEFAULT"),
		},
		{
			Warning, "@@max_join_size < 1000000000",
			"max_join_size refuses a statement by an estimate of its rows, so some will fail as the tables grow",
			setOnMySQL("max_join_size = DEFAULT"),
		},
	},
	database.Postgres: {
		{
			Warning, "current_setting('session_replication_role') = 'replica'",
			"session_replication_role is replica, as during a restore, and a session that has it fires no tracking trigger",
			setOnPostgres("session_replication_role = origin"),
		},
		{
			Warning, "(SELECT max(age(datfrozenxid)) FROM pg_database) > 1500000000",
			"the server has used over 1.5 billion transaction ids since it froze its rows, and stops writes near 2.1",
			"end old transactions, drop unused replication slots, and run VACUUM in every database",
		},
	},
}

// weakDurability has the settings under which a commit can be lost. SQLite's are Waybill's own.
var weakDurability = map[database.Dialect][]badSetting{
	database.MySQL: {
		{
			Warning, "@@innodb_flush_log_at_trx_commit <> 1",
			"innodb_flush_log_at_trx_commit is not 1, so a crash can lose the last second's accepted events",
			asAdministrator("SET PERSIST innodb_flush_log_at_trx_commit = 1"),
		},
		{
			Warning, "@@log_bin AND @@sync_binlog <> 1",
			"sync_binlog is not 1, so a crash can keep accepted events from the replicas, or lose them",
			asAdministrator("SET PERSIST sync_binlog = 1"),
		},
	},
	database.Postgres: {
		{
			Warning, "current_setting('fsync') = 'off'",
			"fsync is off, so a crash of the machine can lose accepted events and damage the tables",
			asAdministrator("ALTER SYSTEM SET fsync = on", "SELECT pg_reload_conf()"),
		},
		{
			Warning, "current_setting('synchronous_commit') = 'off'",
			"synchronous_commit is off, so a crash can lose the last accepted events",
			setOnPostgres("synchronous_commit = on"),
		},
		{
			Warning, "current_setting('full_page_writes') = 'off'",
			"full_page_writes is off, so a crash can damage the tables unless the storage never writes half a page",
			asAdministrator("ALTER SYSTEM SET full_page_writes = on", "SELECT pg_reload_conf()"),
		},
	},
}

func (e *examination) checkSettings(ctx context.Context) ([]Finding, error) {
	applies := func(s badSetting) bool { return !e.db.Vitess || s.condition != cutsResultsShort }
	settings := slicex.Filter(badSettings[e.db.Dialect], applies)
	return e.findSettings(ctx, settings, "no setting of the database is known to break Waybill")
}

func (e *examination) checkDurability(ctx context.Context) ([]Finding, error) {
	return e.findSettings(ctx, weakDurability[e.db.Dialect], "a commit waits for the disk")
}

func (e *examination) findSettings(ctx context.Context, settings []badSetting, allWell string) (findings []Finding, _ error) {
	for _, s := range settings {
		var holds bool
		if err := e.db.SQL.QueryRowContext(ctx, "SELECT "+s.condition+" LIMIT 1").Scan(&holds); err != nil {
			return findings, err
		}
		if holds {
			findings = append(findings, Finding{Level: s.level, Detail: s.problem, Remedy: s.remedy})
		}
	}
	return orOK(findings, "%s", allWell), nil
}
