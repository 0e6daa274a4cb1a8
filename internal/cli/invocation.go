package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/config"
	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/pkg/schema"
)

// invocation is one run of a command: its settings, and where its output goes.
type invocation struct {
	config.Config
	environment    []string
	stdout, stderr io.Writer
	log            *slog.Logger
	json           bool

	// local is the database that a session has opened. It is nil if the session goes through a server.
	local *waybill.Client
}

func (call *invocation) configure(ctx context.Context, flags map[string]string, file string) error {
	settings, unknown, err := config.Load(config.Inputs{Flags: flags, Environment: call.environment, File: file})
	if err != nil {
		return err
	}
	call.Config = settings
	call.log = call.logFrom(call.LogLevel)
	call.Client.Logger, call.Client.Schema.Logger = call.log, call.log
	call.Client.Sender.DrainTimeout = call.ShutdownTimeout
	for _, u := range unknown {
		call.log.WarnContext(ctx, "this variable is not a setting, and has no effect",
			"variable", u.Variable, "closest", u.Closest)
	}
	return nil
}

// logFrom returns a log that leaves out what is below a level, as well as what the settings leave out.
func (call *invocation) logFrom(level slog.Level) *slog.Logger {
	options := &slog.HandlerOptions{Level: max(call.LogLevel, level)}
	if call.LogJSON {
		return slog.New(slog.NewJSONHandler(call.stderr, options))
	}
	return slog.New(slog.NewTextHandler(call.stderr, options))
}

// checkDatabaseExists keeps a mistyped SQLite path from becoming a new, empty database.
func (call *invocation) checkDatabaseExists() error {
	db, err := database.ParseURL(call.DB)
	if err != nil || db.Dialect != database.SQLite {
		return err
	}
	if _, err := os.Stat(db.Path); err != nil {
		return fmt.Errorf("there is no such database; run waybill serve here first, or name one with --db: %w", err)
	}
	return nil
}

func (call *invocation) openExisting(ctx context.Context, connections int) (*database.DB, error) {
	if err := call.checkDatabaseExists(); err != nil {
		return nil, err
	}
	return database.Open(ctx, call.DB, connections)
}

// openInstalled opens the database without creating tables. With a wrong db or schema.name, new tables would be a
// second installation that nobody serves.
func (call *invocation) openInstalled(ctx context.Context) (*waybill.Client, error) {
	if err := call.checkDatabaseExists(); err != nil {
		return nil, err
	}
	call.Client.Schema.VerifyOnly = true
	client, err := waybill.Open(ctx, call.DB, call.Client)
	if errors.Is(err, schema.ErrIncomplete) {
		return nil, fmt.Errorf("check that db and schema.name are as the replicas have them: %w", err)
	}
	return client, err
}

// recordDDL adds an entry to the audit log for a change that is no part of any transaction, and has been made.
func (call *invocation) recordDDL(ctx context.Context, action, target string) {
	call.Client.Logger = call.logFrom(slog.LevelError)
	call.Client.Schema.Logger = call.Client.Logger
	client, err := call.openInstalled(ctx)
	if err == nil {
		err = errors.Join(client.RecordAction(ctx, action, target), client.Close())
	}
	if err != nil {
		call.log.WarnContext(ctx, "the change was made, but cannot be recorded in the audit log", "error", err)
	}
}
