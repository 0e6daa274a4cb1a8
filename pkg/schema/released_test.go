package schema

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/database/fence"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/pkg/schema/internal/model"
)

var update = flag.Bool("update", false, "write the list of indexes in the manual, and the record of a new schema version")

// recordPath is where a version's schema is kept, as waybill schema print gave it. A record never changes once it is released.
func recordPath(version int64, dialect database.Dialect) string {
	return filepath.Join("testdata", "released", fmt.Sprint(version), string(dialect)+".sql")
}

var recordedVersions = regexp.MustCompile(`'schema_version', (\d+)\), \('schema_oldest_binary', (\d+)`)

func readRecord(t *testing.T, version int64, dialect database.Dialect) *release {
	t.Helper()
	text, err := os.ReadFile(recordPath(version, dialect))
	require.NoError(t, err, "make generate records a new version")
	r := parseRelease(t, dialect, string(text))
	match := recordedVersions.FindStringSubmatch(string(text))
	require.NotNil(t, match)
	_, err = fmt.Sscan(match[1]+" "+match[2], &r.version, &r.oldest)
	require.NoError(t, err)
	require.Equal(t, version, r.version)
	return r
}

// parseRelease keeps only the tables of some SQL.
func parseRelease(t *testing.T, dialect database.Dialect, sql string) *release {
	t.Helper()
	defined, err := readFolder(folder(dialect, sql), dialect, setting{})
	require.NoError(t, err)
	return &release{Schema: model.Schema{Tables: slicex.Map(defined.Tables, withoutPlaces)}, drainTime: fence.DrainTime}
}

// notAdditive lists what keeps a release from upgrading from an older one at startup, or that one from running beside it.
func notAdditive(old, now *release) (faults []string) {
	if now.oldest < old.oldest || now.oldest > now.version {
		faults = append(faults, "the fence's level has gone down, or is above the version")
	}
	for _, was := range old.Tables {
		is, exists := model.Find(now.Tables, func(t table) bool { return t.Name == was.Name })
		switch {
		case !exists:
			faults = append(faults, "table "+was.Name+" is gone")
		case was.Name == "waybill_outbox" && (was.Create[0] != is.Create[0] || len(was.Indexes) != len(is.Indexes)):
			faults = append(faults, "waybill_outbox has changed, and applications' transactions would hold that up")
		case frame(was) != frame(is):
			faults = append(faults, "the primary key or the options of "+was.Name+" have changed")
		default:
			faults = slices.Concat(faults, columnFaults(was, is), indexFaults(was, is))
		}
	}
	return faults
}

// frame is a CREATE TABLE without its columns and plain keys.
func frame(t table) string {
	return strings.Join(regexp.MustCompile(`(?m)^\s*(PRIMARY KEY[^)]*\)|CONSTRAINT .*[^,\n])|^\).*`).FindAllString(t.Create[0], -1), "")
}

func columnFaults(was, is table) (faults []string) {
	was.Columns = slices.DeleteFunc(slices.Clone(was.Columns), func(c column) bool { // Startup leaves these in place.
		return slices.ContainsFunc(retiredColumns, func(r retiredColumn) bool { return r.table == was.Name && r.name == c.Name })
	})
	for _, c := range was.Columns {
		if same, _ := is.Column(c.Name); same.SQL != c.SQL {
			faults = append(faults, "column "+c.Name+" has changed or is gone")
		}
	}
	for n, c := range is.Columns {
		_, old := was.Column(c.Name)
		switch {
		case old:
		case c.NotNull && !strings.Contains(c.SQL, "DEFAULT"):
			faults = append(faults, "the new column "+c.Name+" needs a default, or an older binary cannot insert")
		case regexp.MustCompile(`UNIQUE|PRIMARY|GENERATED|AUTO_INCREMENT|CHECK|REFERENCES|DEFAULT \S*\(`).MatchString(c.SQL):
			faults = append(faults, "the new column "+c.Name+" cannot be added without reading the table")
		case n < len(was.Columns):
			faults = append(faults, "the new column "+c.Name+" must come last, where an upgrade puts it")
		}
	}
	return faults
}

func indexFaults(was, is table) (faults []string) {
	for _, i := range was.Indexes {
		if same, _ := is.Index(i.Name); same.SQL != i.SQL {
			faults = append(faults, "index "+i.Name+" has changed or is gone; give the new shape a new name, and keep the old")
		}
	}
	for _, i := range is.Indexes {
		if _, old := was.Index(i.Name); !old && i.Unique {
			faults = append(faults, "the unique index "+i.Name+" would have to be built before startup")
		}
	}
	return faults
}

func TestFilesAreThoseOfTheRecordedVersionAndOnlyAddToEarlierOnes(t *testing.T) {
	for _, dialect := range dbtest.Dialects {
		now, err := thisRelease(dialect)
		require.NoError(t, err)
		for version := int64(1); version < Version; version++ {
			require.Empty(t, notAdditive(readRecord(t, version, dialect), now), "%s, since version %d", dialect, version)
		}
		var printed strings.Builder
		require.NoError(t, Print(&printed, string(dialect), ""))
		path := recordPath(Version, dialect)
		if _, err := os.Stat(path); err != nil && *update {
			require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o750))
			require.NoError(t, os.WriteFile(path, []byte(printed.String()), 0o600))
		}
		record := readRecord(t, Version, dialect)
		require.Empty(t, notAdditive(record, now), dialect)
		now.Tables = slicex.Map(now.Tables, withoutPlaces)
		require.Equal(t, record, now, "the files have changed, so raise Version and run make generate")
	}
}

func TestChangeThatIsNotAdditiveIsRefused(t *testing.T) {
	const before = "CREATE TABLE waybill_x (\n  id bigint NOT NULL,\n  a bigint,\n  PRIMARY KEY (id)\n);\nCREATE INDEX i ON waybill_x (a);"
	parse := func(text string) *release { return parseRelease(t, database.Postgres, text) }
	for change, want := range map[[2]string]string{
		{"a bigint,", "a bigint,\n  b bigint,\n  c bigint NOT NULL DEFAULT 0,"}: "",
		{"(a);", "(a);\nCREATE INDEX j ON waybill_x (a, id);"}:                  "",
		{"waybill_x", "waybill_y"}:                                              "table waybill_x is gone",
		{"  a bigint,\n", ""}:                                                   "column a has changed or is gone",
		{"a bigint,", "a text,"}:                                                "column a has changed or is gone",
		{"a bigint,", "a bigint,\n  b bigint NOT NULL,"}:                        "needs a default",
		{"a bigint,", "a bigint,\n  b bigint DEFAULT random(),"}:                "without reading the table",
		{"a bigint,", "b bigint,\n  a bigint,"}:                                 "must come last",
		{"KEY (id)", "KEY (id, a)"}:                                             "primary key",
		{"(a);", "(a, id);"}:                                                    "index i has changed",
		{"(a);", "(a);\nCREATE UNIQUE INDEX j ON waybill_x (a);"}:               "unique index j",
	} {
		faults := strings.Join(notAdditive(parse(before), parse(strings.ReplaceAll(before, change[0], change[1]))), "; ")
		require.Contains(t, faults, want, change[1])
		require.Equal(t, want == "", faults == "", change[1])
	}
}
