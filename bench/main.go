// Command bench measures Waybill on real servers, and prints one line for each target that ends in met or missed.
// Run it with make bench. It is a module of its own so that what it is compared with stays out of Waybill's go.mod.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"runtime/pprof"
	"slices"
	"strings"

	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
)

type benchmark struct {
	name     string
	dialects []database.Dialect
	run      func(context.Context, database.Dialect)
}

var (
	postgres = []database.Dialect{database.Postgres}
	mysql    = []database.Dialect{database.MySQL}
	servers  = []database.Dialect{database.Postgres, database.MySQL}
	all      = []database.Dialect{database.Postgres, database.MySQL, database.SQLite}

	benchmarks = []benchmark{
		{"work", all, work.run}, {"accept", all, accept.run},
		{"send", all, send.run}, {"send-batches", all, sendBatches.run},
		{"distant", servers, benchDistant}, {"tenants", servers, benchTenants}, {"trips", servers, benchTrips},
		{"ceiling", mysql, benchCeiling}, {"accept-apart", servers, acceptApart.run}, {"blocking", servers, benchBlocking},
		{"line", postgres, benchLine}, {"compression", servers, benchCompression}, {"soak", servers, benchSoak},
		{"emit", all, benchEmit}, {"latency", all, benchLatency}, {"http", all, benchHTTP},
		{"cost", servers, benchCost}, {"backlog", servers, benchBacklog}, {"snapshot", postgres, benchSnapshot},
		{"reap", servers, benchReap}, {"overload", all, benchOverload}, {"claim", servers, benchClaim},
		{"isolation", servers, benchIsolation}, {"idle", servers, benchIdle}, {"replay", servers, benchReplay},
		{"upgrade", servers, benchUpgrade}, {"pages", servers, benchPages}, {"memory", all, benchMemory},
		{"clients", all, benchClients}, {"receivers", all, benchReceivers}, {"silence", all, benchSilence},
		{"routing", all, benchRouting}, {"filter", servers, benchFilter}, {"nats", all, benchNATS},
		{"jobs", all, benchJobs}, {"shards", mysql, benchShards},
	}
	names = slicex.Map(benchmarks, func(b benchmark) string { return b.name })

	only     = flag.String("only", strings.Join(names, ","), "the benchmarks to run")
	dialects = flag.String("dialect", "postgres,mysql,sqlite", "the dialects to measure")
	rounds   = flag.Int("rounds", 5, "how often each side of a comparison with River runs")
	events   = flag.Int("events", 0, "how many events such a comparison takes, if not its own number")
	alone    = flag.Bool("alone", false, "leave River out, as for a profile")
	profile  = flag.String("cpuprofile", "", "a file for this process's CPU profile")
	allocs   = flag.String("memprofile", "", "a file for the profile of its allocations")
)

func main() {
	flag.Parse()
	log.SetFlags(log.Lshortfile)
	defer func() {
		switch cause := recover(); cause {
		case nil:
		case errAborted:
			os.Exit(1)
		default:
			panic(cause)
		}
	}()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	if *workOff != "" {
		workInThisProcess(ctx)
		return
	}
	if *acceptInto != "" {
		acceptInThisProcess(ctx)
		return
	}
	if *profile != "" {
		file := must(os.Create(*profile))
		defer file.Close()
		check(pprof.StartCPUProfile(file))
		defer pprof.StopCPUProfile()
	}
	check(run(ctx))
	if *allocs != "" {
		file := must(os.Create(*allocs))
		defer file.Close()
		check(pprof.Lookup("allocs").WriteTo(file, 0))
	}
}

func run(ctx context.Context) error {
	chosen := slicex.Map(strings.Split(*dialects, ","), func(s string) database.Dialect { return database.Dialect(s) })
	for _, dialect := range chosen {
		if !slices.Contains(all, dialect) || !dbtest.Available(dialect) {
			return fmt.Errorf("there is no server for %q; make bench starts those for postgres and mysql", dialect)
		}
	}
	if *rounds < 1 {
		return errors.New("there must be at least one round")
	}
	for name := range strings.SplitSeq(*only, ",") {
		at := slices.Index(names, name)
		if at < 0 {
			return fmt.Errorf("%q is not one of %s", name, strings.Join(names, ", "))
		}
		// The servers do not take turns, because what one still has to flush would slow only whoever came next.
		for _, dialect := range benchmarks[at].dialects {
			if slices.Contains(chosen, dialect) {
				benchmarks[at].run(ctx, dialect)
			}
		}
	}
	return nil
}
