// Command bench measures Waybill on real servers, and prints one line for each target that ends in met or missed.
// Run it with make bench. It is a module of its own so that what it is compared with stays out of Waybill's go.mod.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"time"

	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/dbtest"
)

var benchmarks = []struct {
	name string
	run  func(context.Context, database.Dialect) error
}{{"claim", benchClaim}, {"isolation", benchIsolation}, {"idle", benchIdle}, {"replay", benchReplay}, {"upgrade", benchUpgrade}, {"pages", benchPages}}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context) error {
	only := flag.String("dialect", "", "measure only mysql or postgres")
	name := flag.String("only", "", "run only claim, isolation, idle, replay, upgrade or pages")
	flag.Parse()
	for _, dialect := range []database.Dialect{database.Postgres, database.MySQL} {
		if *only != "" && *only != string(dialect) {
			continue
		}
		if !dbtest.Available(dialect) {
			return fmt.Errorf("%s is not set; make bench starts a server", dbtest.Variable(dialect))
		}
		for _, b := range benchmarks {
			if *name != "" && *name != b.name {
				continue
			}
			if err := b.run(ctx, dialect); err != nil {
				return fmt.Errorf("%s on %s: %w", b.name, dialect, err)
			}
		}
	}
	return nil
}

func median(samples []time.Duration) time.Duration {
	return percentile(samples, 50)
}

func percentile(samples []time.Duration, p int) time.Duration {
	return slices.Sorted(slices.Values(samples))[len(samples)*p/100]
}

func milliseconds(d time.Duration) float64 {
	return d.Seconds() * 1000
}

func verdict(met bool) string {
	if met {
		return "met"
	}
	return "missed"
}
