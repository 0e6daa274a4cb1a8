package waybill_test

import (
	"flag"
	"fmt"
	"go/ast"
	"go/doc"
	"go/doc/comment"
	"go/format"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

var update = flag.Bool("update", false, "rewrite types.go")

// aliasedTypes are the types that this package offers too. A bare name is one of package storage.
const aliasedTypes = `SchemaOptions=schema.Options OutboxEvent=outbox.Event
	AckOptions Activity Attempt BackfillOptions Backlog Batch BatchFailure ClaimOptions Claimed Consumer ConsumerLease
	ConsumerOptions Counts CustomProvider Delivery DeliveryFilter DeliveryID Event EventFilter EventID EventKey
	EventSearch EventSummary EventType EventTypeOptions
	Explanation Failure Fate Format Key KeyOptions Lease Missed Mode NewEvent Outcome Page
	PageOptions Progress Queue QueueBacklog QueueKind QueueOptions Reason Receipt Rejected Rekeyed ReplayOptions
	Retention Rotation Scheme Scope SecretsChecked Signature Source SourceOptions State Status Subscription
	SubscriptionChange SubscriptionFilter SubscriptionOptions TestEvent
	Transform KeyType PreviewOptions Preview Previewed Tx JobProgress JobStatus Unique
	Archive AuditEntry AuditFilter Catalogue Concern ConcernKind Erased Erasure ErasureOptions Health HealthOptions
	MissedPolicy Schedule ScheduleOptions ScheduleState SkipReason Tick
	PortalLink PortalLinkOptions SuccessRate Tenant TenantLimits`

// aliasedValues are the constants and errors of package storage that this package offers too.
var aliasedValues = []struct{ keyword, heading, names string }{
	{"const", "The states of a delivery.", "Pending Leased Scheduled Blocked Completed Dead Superseded Dropped"},
	{"const", "The modes of a queue.", "Parallel Ordered Latest"},
	{"const", "The kinds of queue.", "SourceQueue SubscriptionQueue ConsumerQueue"},
	{"const", "The outcomes of an attempt.", "AttemptSucceeded AttemptFailed AttemptExpired AttemptOverdue AttemptFiltered"},
	{"const", "The formats and signature schemes of a subscription's requests.", `
		FormatRaw FormatEnvelope FormatCloudEventStructured FormatCloudEventBinary SchemeStandard SchemeSvix SchemeHex
		KeyHMAC KeyEd25519`},
	{"const", "The reasons in an explanation, besides the states.", `
		ReasonPaused ReasonHeld ReasonRateLimited ReasonAtCapacity ReasonWaiting ReasonReplayed ReasonPassed
		ReasonNotMatched`},
	{"const", "The scopes of an API key.", "ScopeAdmin ScopeEmit ScopeEnqueue ScopeWork ScopeRead ScopeSubscriptions ScopeInspect"},
	{"const", "How long a job's key is taken.", "UniqueRetained UniqueUnfinished"},
	{"const", "The states of a schedule.", "ScheduleActive SchedulePaused ScheduleLate ScheduleFailing"},
	{"const", "What a schedule does about missed ticks, and why it has skipped one.", `
		MissedLatest MissedAll MissedSkip SkippedMissed SkippedUnfinished`},
	{"const", "The kinds of concern.", "ConcernDisabled ConcernFailing ConcernHeld ConcernLate ConcernDead ConcernPaused"},
	{"var", "The kinds of error, for errors.Is.", `
		ErrInvalid ErrTooLarge ErrBadSignature ErrBadToken ErrForbidden ErrNotFound ErrConflict ErrLeaseLost
		ErrAlreadyCompleted ErrLocked ErrRateLimited ErrUnavailable`},
	{"const", "The special values of a [Retention].", "Forever"},
}

const typesHead = `// Code generated from the lists in types_test.go by make generate. DO NOT EDIT.

package waybill

import (
	"github.com/waybillhq/waybill/pkg/outbox"
	"github.com/waybillhq/waybill/pkg/schema"
	"github.com/waybillhq/waybill/pkg/storage"
)

// These are here so that most programs need one import.
`

// Each alias begins its comment as its target does, so that go doc says what it is.
func TestTypesFileIsCurrent(t *testing.T) {
	all := declarationsIn(t, "outbox", "schema", "storage")
	var source strings.Builder
	source.WriteString(typesHead)
	for item := range strings.FieldsSeq(aliasedTypes) {
		name, target, renamed := strings.Cut(item, "=")
		if !renamed {
			target = "storage." + name
		}
		require.Contains(t, all, target)
		source.WriteString("\n" + all[target].typeAlias(name, target))
	}
	for _, group := range aliasedValues {
		fmt.Fprintf(&source, "\n// %s\n%s (\n", group.heading, group.keyword)
		for name := range strings.FieldsSeq(group.names) {
			require.Contains(t, all, "storage."+name)
			fmt.Fprintf(&source, "%s%s = storage.%[2]s\n", asComment(all["storage."+name].summary), name)
		}
		source.WriteString(")\n")
	}
	generated, err := format.Source([]byte(source.String()))
	require.NoError(t, err, source.String())
	if *update {
		require.NoError(t, os.WriteFile("types.go", generated, 0o644))
	}
	committed, err := os.ReadFile("types.go")
	require.NoError(t, err)
	require.Equal(t, string(generated), string(committed), "types.go is stale; run make generate")
}

// declaration is a type, a constant or a variable of another package.
type declaration struct {
	summary string // The first sentence of its comment.
	generic bool
}

func (d declaration) typeAlias(name, target string) string {
	_, ownName, _ := strings.Cut(target, ".")
	text := asComment(strings.Replace(d.summary, ownName, name, 1) + " See [" + target + "].")
	if d.generic {
		return fmt.Sprintf("%stype %s[T any] = %s[T]\n", text, name, target)
	}
	return fmt.Sprintf("%stype %s = %s\n", text, name, target)
}

// declarationsIn returns those of some packages under pkg, by their qualified names.
func declarationsIn(t *testing.T, packages ...string) map[string]declaration {
	t.Helper()
	all := map[string]declaration{}
	for _, pkg := range packages {
		paths, err := filepath.Glob(filepath.Join("pkg", pkg, "*.go"))
		require.NoError(t, err)
		for _, path := range paths {
			if strings.HasSuffix(path, "_test.go") {
				continue
			}
			file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ParseComments)
			require.NoError(t, err)
			for _, decl := range file.Decls {
				if group, ok := decl.(*ast.GenDecl); ok {
					addDeclarations(all, pkg, group)
				}
			}
		}
	}
	return all
}

func addDeclarations(all map[string]declaration, pkg string, group *ast.GenDecl) {
	var ungrouped string // Without parentheses, the comment belongs to the declaration and not to its one spec.
	if !group.Lparen.IsValid() {
		ungrouped = group.Doc.Text()
	}
	for _, spec := range group.Specs {
		switch s := spec.(type) {
		case *ast.TypeSpec:
			all[pkg+"."+s.Name.Name] = declaration{summarise(pkg, ungrouped+s.Doc.Text()), s.TypeParams != nil}
		case *ast.ValueSpec:
			for _, name := range s.Names {
				all[pkg+"."+name.Name] = declaration{summary: summarise(pkg, ungrouped+s.Doc.Text()+s.Comment.Text())}
			}
		}
	}
}

var localLink = regexp.MustCompile(`\[([A-Z][\w.]*)\]`)

// summarise returns the first sentence of a comment, worded and linked so that it holds outside its own package.
func summarise(pkg, text string) string {
	text = strings.ReplaceAll(text, "this package", "package "+pkg)
	return localLink.ReplaceAllString(new(doc.Package).Synopsis(text), "["+pkg+".$1]")
}

func asComment(text string) string {
	printer := comment.Printer{TextPrefix: "// ", TextWidth: 113}
	return string(printer.Text(new(comment.Parser).Parse(text)))
}
