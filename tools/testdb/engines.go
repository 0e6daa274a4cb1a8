package main

import (
	"fmt"
	"path/filepath"
	"regexp"
	"syscall"
)

// The test servers get a time zone that is not UTC, and PostgreSQL an isolation level that Waybill does not want, so
// that a test fails if a result depends on either.

func mysqlEngine() *engine {
	return &engine{
		name: "MySQL", variable: "WAYBILL_TEST_MYSQL", fallback: "8.4", inDocker: mysqlInDocker,
		flags: []string{
			"--default-time-zone=+05:45", "--max-connections=1000",
			"--innodb-flush-log-at-trx-commit=0", "--sync-binlog=0", "--innodb-doublewrite=0", "--innodb-flush-method=nosync",
		},
		local: localEngine{
			program: "mysqld", condaPackage: "mysql-server",
			usable: regexp.MustCompile(`Ver (8|9|\d\d)\.\d+\.\d+(-\d\S*)? `), // Not 10.11.6-MariaDB.
			initialise: func(data string) []string {
				return []string{"mysqld", "--no-defaults", "--initialize-insecure", "--datadir=" + data}
			},
			serve: func(data string, port int) []string {
				return []string{
					"mysqld", "--no-defaults", "--datadir=" + data, "--socket=" + filepath.Join(data, "socket"),
					"--bind-address=127.0.0.1", fmt.Sprint("--port=", port), "--mysqlx=OFF",
				}
			},
			readyLine: "ready for connections", stopSignal: syscall.SIGKILL,
			url: "mysql://root@127.0.0.1:%d/mysql",
		},
	}
}

func postgresEngine() *engine {
	return &engine{
		name: "PostgreSQL", variable: "WAYBILL_TEST_POSTGRES", fallback: "18", inDocker: postgresInDocker,
		flags: []string{
			"--timezone=<+0545>-05:45", "--default_transaction_isolation=repeatable read", "--max_connections=500",
			"--fsync=off", "--full_page_writes=off",
		},
		local: localEngine{
			program: "postgres", condaPackage: "postgresql", elsewhere: "/usr/lib/postgresql/*/bin/postgres",
			usable: regexp.MustCompile(`\(PostgreSQL\) (1[4-9]|[2-9]\d)`),
			initialise: func(data string) []string {
				return []string{"initdb", "--no-sync", "--auth=trust", "--username=postgres", "--encoding=UTF8", "--locale=C", "--pgdata=" + data}
			},
			serve: func(data string, port int) []string {
				return []string{"postgres", "-D", data, "-k", "", "-h", "127.0.0.1", "-p", fmt.Sprint(port)}
			},
			readyLine: "ready to accept connections", stopSignal: syscall.SIGQUIT,
			url: "postgres://postgres@127.0.0.1:%d/postgres?sslmode=disable",
		},
	}
}
