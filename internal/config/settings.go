// Package config reads the binary's settings. One table defines each setting's YAML path, variable, flag and default.
package config

import (
	"encoding"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/check"
	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/secret"
	"github.com/waybillhq/waybill/internal/units"
)

// Config is the value of every setting.
type Config struct {
	DB              string
	Listen          string
	ShutdownTimeout time.Duration
	LogLevel        slog.Level
	LogJSON         bool

	Client waybill.Options
	API    waybill.APIOptions
}

// Setting is one row of the table.
type Setting struct {
	// Path is its place in the YAML file, such as schema.timeout.
	Path    string
	Default string
	Help    string

	// set's error must not quote a secret.
	set func(value string) error
}

// Variable is the setting's name in the environment.
func (s Setting) Variable() string {
	return variableOf(s.Path)
}

// Flag is its name on the command line, without the dashes in front.
func (s Setting) Flag() string {
	return strings.NewReplacer(".", "-", "_", "-").Replace(s.Path)
}

func variableOf(path string) string {
	return variablePrefix + strings.ToUpper(strings.ReplaceAll(path, ".", "_"))
}

// Settings lists the settings.
func Settings() []Setting {
	return new(Config).settings()
}

func (c *Config) settings() []Setting {
	client := &c.Client
	return []Setting{
		{"db", "sqlite:waybill-data/waybill.db", "sqlite:PATH, postgres://..., mysql://... or a go-sql-driver DSN.", checked(&c.DB, checkURL)},
		{"db_connections", "16", "Most connections to the database.", count(&client.MaxConnections, 1000)},
		{"listen", "127.0.0.1:8470", "Address of the HTTP server.", checked(&c.Listen, checkAddress)},
		{"admin_token", "", "Bearer token for /v1. Generated beside a SQLite file; otherwise required.", checked(&c.API.AdminToken, checkToken)},
		{"secret_key", "", "32 bytes in base64 that encrypt stored secrets. Generated beside a SQLite file; otherwise required.", checked(&client.SecretKey, checkKey)},
		{"shutdown_timeout", "20s", "How long requests may go on after SIGTERM.", duration(&c.ShutdownTimeout)},

		{"schema.name", "", "PostgreSQL schema for the tables. By default, the search_path decides.", checked(&client.Schema.Name, nil)},
		{"schema.mode", "auto", "auto adds what is missing; verify runs no DDL.", either(&client.Schema.VerifyOnly, "auto", "verify")},
		{"schema.timeout", "5m", "How long startup may wait for the database and the schema.", duration(&client.Schema.Timeout)},

		{"retention.completed", "30d", "How long completed and dropped deliveries are kept, or forever.", retention(&client.Retention.Completed)},
		{"retention.dead", "90d", "How long dead letters are kept, or forever.", retention(&client.Retention.Dead)},
		{"retention.attempts", "90d", "The longest that records of attempts are kept, or forever.", retention(&client.Retention.Attempts)},
		{"retention.events", "30d", "How long outbox events are kept, or forever. Consumers can keep them for longer.", retention(&client.Retention.Events)},
		{"retention.ignore_idle", "forever", "How long a silent consumer keeps outbox events from being removed.", retention(&client.Retention.IgnoreIdle)},
		{"reaper.enabled", "true", "Whether serve removes what is past its retention.", either(&client.DisableReaper, "true", "false")},

		{"ingest.max_body", "25MiB", "Largest webhook body.", size(&client.MaxPayload, check.PayloadCeiling)},
		{"ingest.max_memory", "128MiB", "Most bytes of bodies being received at one time.", size(&c.API.Ingest.MaxMemory, math.MaxInt64)},
		{"outbox.max_payload", "1MiB", "Largest payload of an outbox event.", size(&client.MaxOutboxPayload, check.PayloadCeiling)},
		{"claim.max_bytes", "8MiB", "Byte budget of one claim.", size(&c.API.ClaimBytes, math.MaxInt64)},

		{"log.level", "info", "debug, info, warn or error.", level(&c.LogLevel)},
		{"log.format", "text", "text or json.", either(&c.LogJSON, "text", "json")},
	}
}

// unsupported are settings of features that this version lacks. To ignore one would be to pretend that it works.
var unsupported = []string{"sender.allow_networks"}

func checked(into *string, verify func(string) error) func(string) error {
	return func(value string) error {
		*into = value
		if verify == nil {
			return nil
		}
		return verify(value)
	}
}

func checkURL(value string) error {
	_, err := database.ParseURL(value)
	return err
}

func checkAddress(value string) error {
	_, port, err := net.SplitHostPort(value)
	if err == nil {
		_, err = strconv.ParseUint(port, 10, 16)
	}
	if err != nil {
		return fmt.Errorf("%.60q is not HOST:PORT; write one like 127.0.0.1:8470, or :8470 for every interface", value)
	}
	return nil
}

func checkToken(value string) error {
	if strings.ContainsFunc(value, func(r rune) bool { return r < ' ' || r > '~' }) {
		return errors.New("the token must be printable ASCII, to fit into an HTTP header")
	}
	return nil
}

func checkKey(value string) error {
	_, err := secret.ParseKey(value)
	return err
}

func count(into *int, most int) func(string) error {
	return func(value string) (err error) {
		if *into, err = strconv.Atoi(value); err != nil || *into < 1 || *into > most {
			return fmt.Errorf("%.40q is not a whole number from 1 to %d", value, most)
		}
		return nil
	}
}

// either sets into for the second of two words.
func either(into *bool, first, second string) func(string) error {
	return func(value string) error {
		if !slices.Contains([]string{first, second}, strings.ToLower(value)) {
			return fmt.Errorf("%.40q is not %s or %s", value, first, second)
		}
		*into = strings.EqualFold(value, second)
		return nil
	}
}

func text(into encoding.TextUnmarshaler) func(string) error {
	return func(value string) error { return into.UnmarshalText([]byte(value)) }
}

func size(into *int64, most int64) func(string) error {
	return func(value string) error {
		err := text((*units.Size)(into))(value)
		if err == nil && *into > most {
			return fmt.Errorf("it can be at most %s", units.Size(most))
		}
		return err
	}
}

func level(into *slog.Level) func(string) error {
	return func(value string) error {
		if text(into)(value) != nil {
			return fmt.Errorf("%.40q is not debug, info, warn or error", value)
		}
		return nil
	}
}

func duration(into *time.Duration) func(string) error {
	return func(value string) error {
		err := text((*units.Duration)(into))(value)
		if err == nil && *into == 0 {
			return errors.New("it must be more than zero")
		}
		return err
	}
}

// retention refuses zero, which some would write for "at once" and others for "never".
func retention(into *time.Duration) func(string) error {
	return func(value string) error {
		if strings.EqualFold(value, "forever") {
			*into = waybill.Forever
			return nil
		}
		if err := duration(into)(value); err != nil {
			return fmt.Errorf("%w; to keep rows for good, write forever", err)
		}
		return nil
	}
}
