// Command testdb runs a command with WAYBILL_TEST_MYSQL and WAYBILL_TEST_POSTGRES pointing at real servers.
//
// A variable that is set already is left as it is. For one that is not, testdb starts a server on loopback and stops it
// afterwards: in Docker if an engine answers, else from the programs on this machine, else from conda-forge if
// micromamba is here. It is a module of its own so that testcontainers stays out of Waybill's go.mod.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"sync"
	"syscall"

	"github.com/waybillhq/waybill/internal/testkit/dbserver"
	"github.com/waybillhq/waybill/internal/testkit/vitess"
)

// engine is one of the two servers.
type engine struct {
	dbserver.Engine
	variable string

	// version is what was asked for. If it is empty, an installed server will do, and otherwise the default.
	version *string

	// flags turn durability off. They also set a time zone that is not UTC, and on PostgreSQL an isolation level that
	// Waybill does not want, so that a test fails if a result depends on either.
	flags []string

	inDocker func(e *engine, ctx context.Context, version string) (url string, _ error)

	// stop is set once there is something to remove, even if the start then fails.
	stop func() error
}

var (
	stock = flag.Bool("stock", false, "leave the servers' settings, durability included, at their defaults")

	behindVitess = flag.Bool("vitess", false, "start only MySQL, with Vitess in front of it, and test only that dialect")

	engines = []*engine{{
		Engine: dbserver.MySQL, variable: "WAYBILL_TEST_MYSQL", inDocker: (*engine).mysqlInDocker,
		version: flag.String("mysql", "", "MySQL version, such as 8.0"),
		flags: []string{
			"--default-time-zone=+05:45", "--max-connections=1000", "--innodb-flush-log-at-trx-commit=0",
			"--sync-binlog=0", "--innodb-doublewrite=0", "--innodb-flush-method=nosync",
			// On few cores, threads that spin take up to a third of the server's time.
			"--innodb-log-writer-threads=OFF", "--innodb-sync-spin-loops=0",
		},
	}, {
		Engine: dbserver.Postgres, variable: "WAYBILL_TEST_POSTGRES", inDocker: (*engine).postgresInDocker,
		version: flag.String("postgres", "", "PostgreSQL version, such as 14"),
		flags: []string{
			"--timezone=<+0545>-05:45", "--default_transaction_isolation=repeatable read", "--max_connections=500",
			"--fsync=off", "--full_page_writes=off",
		},
	}}
)

func main() {
	log.SetFlags(0)
	log.SetPrefix("testdb: ")
	flag.Parse()
	if flag.NArg() == 0 {
		log.Fatal("usage: testdb [flags] COMMAND [ARG...]")
	}
	err := run()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		os.Exit(max(exit.ExitCode(), 1))
	}
	if err != nil {
		log.Fatal(err)
	}
}

func run() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if *behindVitess {
		return runBehindVitess(ctx)
	}
	errs := make([]error, len(engines))
	var starting sync.WaitGroup
	for i, e := range engines {
		defer e.remove()
		if os.Getenv(e.variable) == "" {
			starting.Go(func() { errs[i] = e.provide(ctx) })
		}
	}
	starting.Wait()

	var warning strings.Builder
	for i, e := range engines {
		if errors.Is(errs[i], dbserver.ErrNotInstalled) {
			fmt.Fprintf(&warning, "!! %s WAS NOT TESTED. Set %s, start Docker, or install the server or micromamba.\n",
				strings.ToUpper(e.Name), e.variable)
		} else if errs[i] != nil {
			// The error is not wrapped, because a server's exit status must not be taken for the command's.
			return fmt.Errorf("start %s: %s", e.Name, errs[i].Error())
		}
	}
	if warning.Len() > 0 {
		rule := strings.Repeat("!", 100) + "\n"
		defer fmt.Fprint(os.Stderr, rule+warning.String()+rule)
		if os.Getenv("CI") == "true" {
			return errors.New("under CI=true every dialect must be tested")
		}
	}
	return runCommand(ctx)
}

// runBehindVitess gives the tests a vtgate in place of MySQL.
func runBehindVitess(ctx context.Context) error {
	mysql := engines[0]
	cluster, err := vitess.StartCombo(ctx, cmp.Or(*mysql.version, mysql.DefaultVersion), mysql.flags...)
	if err != nil {
		return fmt.Errorf("start Vitess: %s", err.Error())
	}
	defer func() { _ = cluster.Remove() }()
	err = errors.Join(os.Setenv(mysql.variable, cluster.URL("main")), os.Setenv("WAYBILL_TEST_VITESS", "true"),
		os.Setenv("WAYBILL_TEST_VITESS_MYSQL", cluster.Shards("main")[0].URL()))
	if err != nil {
		return err
	}
	return runCommand(ctx)
}

func runCommand(ctx context.Context) error {
	command := exec.CommandContext(ctx, flag.Arg(0), flag.Args()[1:]...)
	command.Stdin, command.Stdout, command.Stderr = os.Stdin, os.Stdout, os.Stderr
	return command.Run()
}

// provide starts a server, and puts its URL into the environment that the command inherits.
func (e *engine) provide(ctx context.Context) error {
	if *stock {
		e.flags = nil
	}
	url, err := e.start(ctx)
	if err != nil {
		return err
	}
	return os.Setenv(e.variable, url)
}

func (e *engine) start(ctx context.Context) (url string, _ error) {
	if dockerAnswers(ctx) {
		version := cmp.Or(*e.version, e.DefaultVersion)
		log.Printf("starting %s %s in Docker", e.Name, version)
		return e.inDocker(e, ctx, version)
	}
	server, err := e.New(ctx, *e.version, e.flags...)
	if err != nil {
		return "", err
	}
	e.stop = server.Remove
	log.Printf("starting %s from %s on port %d", e.Name, server.Programs, server.Port)
	return server.URL, server.Initialise(ctx)
}

func (e *engine) remove() {
	if e.stop == nil {
		return
	}
	if err := e.stop(); err != nil {
		log.Printf("cannot remove %s: %v", e.Name, err)
	}
}
