package schema

import (
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/waybillhq/waybill/internal/database"
)

// Parsing is most of what a current database's plan costs. A process that opens many databases, as a suite of tests does,
// therefore parses Waybill's own tables once. Whoever gets one of these must not change it.

var ownReleases = map[database.Dialect]func() (*release, error){
	database.MySQL: parseOnce(database.MySQL), database.Postgres: parseOnce(database.Postgres),
	database.SQLite: parseOnce(database.SQLite),
}

func parseOnce(dialect database.Dialect) func() (*release, error) {
	return sync.OnceValues(func() (*release, error) { return thisRelease(dialect) })
}

// ownLiveTables are by the server's description of each.
var ownLiveTables, _ = lru.New[string, table](500) // It fails only for a size that is not positive.

// parseLive keeps an application's tables only in the memo of one call, since what their text means depends on more.
func parseLive(isApplication bool, ofCall *memo[table], description string, parse func() (table, error)) (table, error) {
	if isApplication {
		return ofCall.get(description, parse)
	}
	if t, found := ownLiveTables.Get(description); found {
		return t, nil
	}
	t, err := parse()
	if err == nil {
		ownLiveTables.Add(description, t)
	}
	return t, err
}
