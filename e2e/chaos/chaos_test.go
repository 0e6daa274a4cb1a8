package chaos

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/waybillhq/waybill/e2e/chaos/checker"
	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
)

const (
	// resumeWithin is what Waybill promises. Only the long run asserts it, since it needs a machine to itself.
	resumeWithin = 30 * time.Second

	// hungAfter is no promise. It only ends a short run in which work has stopped for good.
	hungAfter = 5 * time.Minute
)

var (
	long      = flag.Bool("long", false, "run the long tests, which start servers of their own")
	faultRuns = flag.Int("faults", 100, "how many faults the long run does to each database")
	seed      = flag.Uint64("seed", 0, "the long run's seed, if not a random one")
	onlyFault = flag.String("fault", "", "do only the faults whose names contain this")

	servers = []database.Dialect{database.Postgres, database.MySQL}
)

func TestAFewFaultsLoseNothing(t *testing.T) {
	if testing.Short() {
		t.Skip("make test-faults runs this")
	}
	programs := build(t, nil)
	dbtest.On(t, servers, func(t *testing.T, db *dbtest.DB) {
		brief := slices.DeleteFunc(slices.Clone(faults), func(f fault) bool { return !f.brief })
		w := newWorld(t, sharedCluster(db), programs, 1, mutant{})
		requireSound(t, w.endure(brief, len(brief), hungAfter))
	})
}

func TestManyFaultsLoseNothing(t *testing.T) {
	endureOnOwnServers(t, *faultRuns, nil)
}

// A load that leaves a small machine room for faults is too light for the paths that are there for heavy load.
func TestManyFaultsLoseNothingWithTheThresholdsOfHeavyLoadLowered(t *testing.T) {
	endureOnOwnServers(t, max(*faultRuns/4, 1), lowThresholds)
}

func endureOnOwnServers(t *testing.T, n int, overrides []override) {
	if *seed == 0 {
		*seed = rand.Uint64N(1e9)
	}
	onOwnServers(t, func(t *testing.T, c *cluster) {
		fmt.Printf("%s: seed %d\n", c.Dialect, *seed)
		chosen := slices.DeleteFunc(named(*onlyFault), func(f fault) bool { return f.only != "" && f.only != c.Dialect })
		if len(chosen) == 0 {
			t.Skip("none of this database's faults has that name")
		}
		w := newWorld(t, c, build(t, overrides), *seed, mutant{})
		requireSound(t, w.endure(chosen, n, resumeWithin))
	})
}

func named(part string) []fault {
	return slices.DeleteFunc(slices.Clone(faults), func(f fault) bool { return !strings.Contains(f.name, part) })
}

func onOwnServers(t *testing.T, test func(*testing.T, *cluster)) {
	if !*long {
		t.Skip("make chaos runs this")
	}
	for _, dialect := range servers {
		t.Run(string(dialect), func(t *testing.T) {
			t.Parallel()
			test(t, ownCluster(t, dialect, os.Getenv(strings.ToUpper(string(dialect)))))
		})
	}
}

func requireSound(t *testing.T, report checker.Report) {
	t.Helper()
	t.Logf("%d accepted, %d rolled back, %d without an answer; duplicates %v; slowest recovery %s, after %s",
		report.Accepted, report.RolledBack, report.Unknown, report.Duplicates, report.SlowestRecovery.Took.Round(100*time.Millisecond), report.SlowestRecovery.Fault)
	for rule, lines := range report.Violations {
		t.Errorf("%q was broken %d times:\n%s", rule, len(lines), strings.Join(lines[:min(len(lines), 10)], "\n"))
	}
	assert.Positive(t, report.Accepted)
}
