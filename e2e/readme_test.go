package e2e

import (
	"net"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/testkit/dbserver"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
)

func TestEveryCommandInTheREADMEWorks(t *testing.T) {
	t.Parallel()
	follow(t, strings.Join(readmeBlocks(t, "sh"), ""))
}

// These are what a README may do, whether or not the present one does.
func TestInstalledBinarySendsToASubscriber(t *testing.T) {
	t.Parallel()
	follow(t, `
make install
waybill version
# => waybill dev (
cd "$(dirname "$(command -v waybill)")"
export WAYBILL_ADMIN_TOKEN=$(openssl rand -base64 32)
WAYBILL_DB=sqlite:elsewhere.db waybill serve &
# => elsewhere.db.secret-key
cat > subscription.json <<END
{"url": "https://your.example/hooks", "event_types": ["invoice.*"]}
END
curl http://127.0.0.1:8470/v1/subscriptions -H "Authorization: Bearer $WAYBILL_ADMIN_TOKEN" \
  -d @subscription.json
# => whsec_
curl http://127.0.0.1:8470/v1/events -H "Authorization: Bearer $WAYBILL_ADMIN_TOKEN" -d '{
  "type": "invoice.paid", "payload": {}}'
`)
}

const exampleReceiver = "https://your.example/hooks"

var (
	startsServer = regexp.MustCompile(`^(\w+=\S* +)*(make (run|demo)|(\S*/)?waybill (serve|demo))\b`)
	inBackground = regexp.MustCompile(` &\s*(#.*)?$`)
	emitsEvent   = regexp.MustCompile(`(?s)/v1/events['"]?\s.*(-d|--data|--json)|\s(-d|--data|--json).*/v1/events|INSERT INTO waybill_outbox|waybill emit`)
	makeTest     = regexp.MustCompile(`\bmake test\b`)
	ownAddress   = regexp.MustCompile(`(127\.0\.0\.1|localhost):8470`)
	exampleDB    = regexp.MustCompile(`(postgres|mysql)://user:password@localhost/app`)
	urlHost      = regexp.MustCompile(`\b(?:https?|postgres|mysql)://(?:[^\s/@]*@)?(\w[\w.-]*)`)
)

// follow does as a reader of some commands would, in a copy of the checkout. It puts its own port, database and receiver in
// place of the examples. A line "# => TEXT" after a command requires that text in its output.
func follow(t *testing.T, script string) {
	t.Helper()
	binary(t)
	address, receiver, bin := freeAddress(t), fixture.NewReceiver(t), t.TempDir()
	databases := map[string]string{}
	for _, match := range exampleDB.FindAllStringSubmatch(script, -1) {
		if databases[match[0]] == "" {
			databases[match[0]] = dbtest.New(t, database.Dialect(match[1])).URL
		}
	}
	term := openTerminal(t, copyOfCheckout(t), []string{
		"WAYBILL_LISTEN=" + address, "WAYBILL_SENDER_ALLOW_NETWORKS=127.0.0.1/32", "GOPROXY=off",
		"GOBIN=" + bin, "PATH=" + bin + string(os.PathListSeparator) + os.Getenv("PATH"),
	})

	var subscribed, owed bool
	settle := func() { // Before the server that owes it is stopped.
		if owed {
			receiver.Next()
			subscribed, owed = false, false
		}
	}
	for _, s := range readSteps(t, script) {
		command := strings.ReplaceAll(ownAddress.ReplaceAllString(s.command, address), exampleReceiver, receiver.URL+"/hooks")
		command = makeTest.ReplaceAllString(command, "make -n test") // It is what runs this.
		for _, match := range urlHost.FindAllStringSubmatch(exampleDB.ReplaceAllString(command, ""), -1) {
			require.Equal(t, "127.0.0.1", match[1], "a test reaches only what it has started, so it cannot run this: %s", s.command)
		}
		command = exampleDB.ReplaceAllStringFunc(command, func(example string) string { return databases[example] })

		var output string
		if startsServer.MatchString(command) {
			settle()
			output = term.serve(inBackground.ReplaceAllString(command, ""))
		} else {
			output = term.run(command)
		}
		t.Logf("$ %s\n%s", s.command, output)
		for _, text := range s.expected {
			require.Contains(t, output, ownAddress.ReplaceAllString(text, address), s.command)
		}
		owed = owed || subscribed && emitsEvent.MatchString(command)
		subscribed = subscribed || strings.Contains(s.command, exampleReceiver)
	}
	settle()
	term.run("stop_server")
}

// step is a command, which may have several lines, and what its output must contain.
type step struct {
	command  string
	expected []string
}

func readSteps(t *testing.T, script string) (steps []step) {
	t.Helper()
	var command string
	for line := range strings.Lines(script) {
		text, expects := strings.CutPrefix(strings.TrimSpace(line), "# => ")
		switch {
		case command == "" && expects:
			require.NotEmpty(t, steps, "no command comes before %s", line)
			steps[len(steps)-1].expected = append(steps[len(steps)-1].expected, text)
		case command == "" && (text == "" || strings.HasPrefix(text, "#")):
		default:
			if command += line; isWholeCommand(t, command) {
				steps, command = append(steps, step{command: strings.TrimSpace(command)}), ""
			}
		}
	}
	require.Empty(t, command, "bash finds no end to this command")
	return steps
}

// isWholeCommand leaves quotes, loops and here-documents to bash. Of an open here-document it only warns.
func isWholeCommand(t *testing.T, text string) bool {
	t.Helper()
	complaint, err := commandIn(t.Context(), ".", []string{"LC_ALL=C"}, "bash", "-n", "-c", text).CombinedOutput()
	return err == nil && len(complaint) == 0 && !strings.HasSuffix(text, "\\\n")
}

func freeAddress(t *testing.T) string {
	t.Helper()
	port, err := dbserver.FreePort(t.Context())
	require.NoError(t, err)
	return net.JoinHostPort("127.0.0.1", strconv.Itoa(port))
}
