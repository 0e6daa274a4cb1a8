// Command waybill runs Waybill as a service. See docs/configuration.md for its settings.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/waybillhq/waybill/internal/config"
	"github.com/waybillhq/waybill/internal/database"
)

func main() {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // A terminal that closes must not leave a build running, unless nohup says so.
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	context.AfterFunc(ctx, stop) // A second signal ends the process at once.
	switch err := run(ctx, os.Args[1:], os.Environ(), os.Stdout, os.Stderr); {
	case errors.Is(err, errPending):
		os.Exit(2)
	case err != nil:
		fmt.Fprintln(os.Stderr, "waybill:", err)
		os.Exit(1)
	}
}

type commandLine struct {
	Config string `placeholder:"FILE" help:"YAML file of settings ($WAYBILL_CONFIG). A flag beats the environment, which beats the file."`

	Serve  serveCommand  `cmd:"" help:"Bring the schema up to date, then receive webhooks, serve the API, and run the relay, the sender and the reaper."`
	Schema schemaCommand `cmd:"" help:"See, apply or print the changes to the schema."`
	Reap   reapCommand   `cmd:"" help:"Run each retention sweep to its end, once."`
	Rekey  rekeyCommand  `cmd:"" help:"Encrypt with the secret key all that is stored under one of the extra keys."`
	Track  trackCommand  `cmd:"" help:"Emit an outbox event for each insert, update and delete in a table."`

	Version versionCommand `cmd:"" help:"Print the version."`
}

// invocation is what every command gets.
type invocation struct {
	config.Config
	environment    []string
	stdout, stderr io.Writer
	log            *slog.Logger
}

func run(ctx context.Context, args, environment []string, stdout, stderr io.Writer) error {
	var line commandLine
	flags, exited := newSettingFlags(), false
	parser, err := kong.New(&line,
		kong.Name("waybill"),
		kong.Description("A webhook inbox, transactional outbox and webhook sender in the MySQL, PostgreSQL or SQLite database that you already run."),
		kong.Embed(flags.target()),
		kong.Writers(stdout, stderr),
		kong.Exit(func(int) { exited = true }), // After --help.
		kong.BindTo(ctx, (*context.Context)(nil)),
	)
	if err != nil {
		return err
	}
	if len(args) == 0 {
		args = []string{"--help"}
	}
	command, err := parser.Parse(args)
	if exited {
		return nil
	}
	if err != nil {
		return fmt.Errorf("%s; see waybill --help", hidePasswords(err.Error(), args))
	}

	settings, unknown, err := config.Load(config.Inputs{Flags: flags.given(), Environment: environment, File: line.Config})
	if err != nil {
		return err
	}
	call := &invocation{Config: settings, environment: environment, stdout: stdout, stderr: stderr, log: newLogger(stderr, settings)}
	call.Client.Logger, call.Client.Sender.DrainTimeout = call.log, call.ShutdownTimeout
	call.Client.Schema.Logger = call.log
	for _, name := range unknown {
		call.log.WarnContext(ctx, "this variable is not a setting, and has no effect", "variable", name)
	}
	return command.Run(call)
}

// checkDatabaseExists keeps a mistyped path from becoming a new, empty database.
func (call *invocation) checkDatabaseExists() error {
	if db, err := database.ParseURL(call.DB); err == nil && db.Dialect == database.SQLite {
		if _, err := os.Stat(db.Path); err != nil {
			return fmt.Errorf("there is no such database; name one with --db: %w", err)
		}
	}
	return nil
}

func newLogger(w io.Writer, settings config.Config) *slog.Logger {
	options := &slog.HandlerOptions{Level: settings.LogLevel}
	if settings.LogJSON {
		return slog.New(slog.NewJSONHandler(w, options))
	}
	return slog.New(slog.NewTextHandler(w, options))
}
