// Package cli is the waybill command: the service, and the operator's tool. See docs/cli.md.
//
// A command is a struct of flags with a Run method. One that takes a [session] works through the HTTP API, of a server
// or in this process, so it has no rules of its own. One that takes an [invocation] opens the database itself.
//
// A command writes its result to standard output, as JSON or for people. Remarks go to standard error.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"os/user"
	"strconv"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/waybillhq/waybill/internal/base/terminal"
	"github.com/waybillhq/waybill/internal/ingest/provider"
	"github.com/waybillhq/waybill/internal/origin"
)

// Main runs the command that the process's arguments name, and returns its exit status.
func Main() int {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	// A terminal that closes must not leave an index build running, unless nohup asks for that.
	if !signal.Ignored(syscall.SIGHUP) {
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	context.AfterFunc(ctx, stop) // A second signal ends the process at once.
	switch err := run(ctx, os.Args[1:], os.Environ(), os.Stdout, os.Stderr); {
	case errors.Is(err, errPending):
		return 2
	case err != nil:
		fmt.Fprintln(os.Stderr, "waybill:", terminal.Block(err.Error()))
		return 1
	}
	return 0
}

type commandLine struct {
	Config string `placeholder:"FILE" help:"YAML file of settings ($WAYBILL_CONFIG). A flag beats the environment, which beats the file."`
	JSON   bool   `name:"json" help:"Write JSON, for scripts."`

	Serve serveCommand `cmd:"" group:"Run" help:"Run the service. Its help lists every setting."`
	Demo  demoCommand  `cmd:"" group:"Run" help:"Run it on a scratch database, with sample traffic and a flaky receiver."`

	Sources       sourcesCommand       `cmd:"" group:"Manage" aliases:"source" help:"Where webhooks come in."`
	Subscriptions subscriptionsCommand `cmd:"" group:"Manage" aliases:"subscription" help:"Where events are sent."`
	Consumers     consumersCommand     `cmd:"" group:"Manage" aliases:"consumer" help:"Cursors over outbox events."`
	Queues        queuesCommand        `cmd:"" group:"Manage" aliases:"queue" help:"Where deliveries wait."`
	Schedules     schedulesCommand     `cmd:"" group:"Manage" aliases:"schedule" help:"Jobs that are added at set times."`
	EventTypes    eventTypesCommand    `cmd:"" group:"Manage" aliases:"event-type" help:"The catalogue of event types."`
	Keys          keysCommand          `cmd:"" group:"Manage" aliases:"key" help:"API keys."`
	Tenants       tenantsCommand       `cmd:"" group:"Manage" aliases:"tenant" help:"Tenants' own limits."`
	Portal        portalCommand        `cmd:"" group:"Manage" help:"Links to the customers' portal."`

	Emit    emitCommand    `cmd:"" group:"Events" help:"Emit an outbox event, and print its id."`
	Jobs    jobsCommand    `cmd:"" group:"Events" aliases:"job" help:"Enqueue a job, and see how it stands."`
	List    listCommand    `cmd:"" group:"Events" help:"List events, deliveries or dead letters."`
	Show    showCommand    `cmd:"" group:"Events" help:"Show an event with its payload, or a delivery with its attempts."`
	Tail    tailCommand    `cmd:"" group:"Events" help:"Follow events as they come."`
	Listen  listenCommand  `cmd:"" group:"Events" help:"Copy a source's webhooks to a handler on this machine, signed with a local secret."`
	Explain explainCommand `cmd:"" group:"Events" help:"Say where an event is, and why."`
	Replay  replayCommand  `cmd:"" group:"Events" help:"Queue finished deliveries again, or all of a queue's dead letters."`
	Retry   retryCommand   `cmd:"" group:"Events" help:"End the wait of deliveries for their next attempt, or of all in a queue."`
	Cancel  cancelCommand  `cmd:"" group:"Events" help:"Drop unfinished deliveries."`
	Discard discardCommand `cmd:"" group:"Events" help:"Take dead letters off the list."`
	Erase   eraseCommand   `cmd:"" group:"Events" help:"Erase the events of a tenant or a subject, or one event."`

	Status  statusCommand  `cmd:"" group:"Operate" help:"See what needs attention, and where work is waiting."`
	Audit   auditCommand   `cmd:"" group:"Operate" help:"List administrative changes and logins, newest first."`
	Archive archiveCommand `cmd:"" group:"Operate" help:"Print files of the archive, with their payloads decrypted."`
	Doctor  doctorCommand  `cmd:"" group:"Operate" help:"Check the database and what runs on it, and say how to put each fault right."`
	Bench   benchCommand   `cmd:"" group:"Operate" help:"Measure a scratch database, by default a temporary SQLite file."`
	Schema  schemaCommand  `cmd:"" group:"Operate" help:"See, apply or print the changes to the schema."`
	Reap    reapCommand    `cmd:"" group:"Operate" help:"Run each retention sweep to its end, once."`
	Rekey   rekeyCommand   `cmd:"" group:"Operate" help:"Encrypt with the secret key all that is stored under one of the extra keys."`
	Track   trackCommand   `cmd:"" group:"Operate" help:"Emit an outbox event for each insert, update and delete in a table."`
	Import  importCommand  `cmd:"" group:"Operate" help:"Bring over endpoints, secrets and event types from another service."`

	Completion completionCommand `cmd:"" group:"Other" help:"Print the script that completes commands in a shell."`
	Version    versionCommand    `cmd:"" group:"Other" help:"Print the version."`
}

const description = "A webhook inbox, transactional outbox and webhook sender " +
	"in the MySQL, PostgreSQL or SQLite database that you already run."

func run(ctx context.Context, args, environment []string, stdout, stderr io.Writer) error {
	ctx = origin.With(ctx, origin.Origin{Via: origin.CLI, User: userName()})
	var line commandLine
	flags, exited := newSettingFlags(), false
	parser, err := kong.New(&line, append([]kong.Option{
		kong.Name("waybill"),
		kong.Description(description),
		kong.Embed(flags.values.Interface()),
		kong.Writers(stdout, stderr),
		kong.Exit(func(int) { exited = true }), // The parser would exit after --help.
		kong.Help(help),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, NoExpandSubcommands: true, FlagsLast: true}),
		kong.Vars{"providers": strings.Join(provider.Names(), ", ")},
		listFlags,
		kong.BindTo(ctx, (*context.Context)(nil)),
	}, wireFlags...)...)
	if err != nil {
		return err
	}
	switch {
	case len(args) == 0:
		args = []string{"--help"}
	case args[0] == "help":
		args = append(args[1:], "--help")
	case args[0] == "--version":
		args = []string{"version"}
	case args[0] == completeWord:
		complete(stdout, parser.Model.Node, args[1:])
		return nil
	}
	command, err := parser.Parse(args)
	if exited {
		return nil
	}
	if err != nil {
		return fmt.Errorf("%s; see waybill --help", hideSecrets(err.Error(), args))
	}

	call := &invocation{environment: environment, stdout: stdout, stderr: stderr, json: line.JSON}
	if err := call.configure(ctx, flags.given(), line.Config); err != nil {
		return err
	}
	// Only a command that takes a session makes the parser call connect.
	if err := command.BindSingletonProvider(func() (*session, error) { return call.connect(ctx) }); err != nil {
		return err
	}
	err = command.Run(call)
	if call.local != nil {
		return errors.Join(err, call.local.Close())
	}
	return err
}

// userName is whom the audit log names for a command that opens the database itself.
func userName() string {
	if current, err := user.Current(); err == nil {
		return current.Username
	}
	return strconv.Itoa(os.Getuid()) // A container's user may have no name.
}
