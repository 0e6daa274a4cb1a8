// Package config reads the binary's settings from flags, the environment and a YAML file, and the sources,
// subscriptions, consumers and event types that the file declares. One table defines each setting's YAML path, variable, flag and
// default. A declaration has the members of its request type in package wire.
package config

import (
	"log/slog"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/base/check"
	"github.com/waybillhq/waybill/internal/sender"
	"github.com/waybillhq/waybill/pkg/archive/s3"
)

// DefaultDB is the default of the setting db.
const DefaultDB = "sqlite:waybill-data/waybill.db"

// Config is the value of every setting.
type Config struct {
	// DB is for database.ParseURL, and not for people: it can stand for the files that hold the URL and its password.
	DB         string
	dbPassword string

	Listen          string
	TLS             TLS
	IngestListen    string
	IngestTLS       TLS
	MaxClients      int
	Roles           []string
	Server, Token   string
	ShutdownDelay   time.Duration
	ShutdownTimeout time.Duration
	LogLevel        slog.Level
	LogJSON         bool

	Client waybill.Options
	API    waybill.APIOptions

	Declared Declared

	// These become parts of Client and API, or are applied to the database, once all have been read.
	portal   waybill.PortalOptions
	oidc     oidcSettings
	archive  s3.Options
	switches switches
}

// TLS names the PEM files of a listener. Both are empty for plain HTTP.
type TLS struct {
	Cert, Key string
}

// Setting is one row of the table of settings.
type Setting struct {
	// Path is its place in the YAML file, such as schema.timeout.
	Path    string
	Default string
	Help    string
	set     setter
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
	return withFileTwins(slices.Concat([]Setting{
		{Path: "db", Default: DefaultDB, set: checked(&c.DB, checkURL),
			Help: "sqlite:PATH, postgres://..., mysql://... or a go-sql-driver DSN."},
		{Path: "db_password", set: verbatim(&c.dbPassword), Help: "Replaces the URL's password. It needs no escaping."},
		{Path: "db_connections", Default: "16", set: count(&client.MaxConnections, 1000),
			Help: "Most connections to the database."},
		{Path: "listen", Default: "127.0.0.1:8470", set: checked(&c.Listen, checkAddress),
			Help: "Address of the HTTP server."},
		{Path: "public_url", set: publicURL(&c.API.PublicURL),
			Help: "Where browsers find Waybill behind a proxy, such as https://example.com/waybill."},
		{Path: "max_clients", Default: "10000", set: count(&c.MaxClients, 1_000_000),
			Help: "Most open connections to each listening address."},
		{Path: "roles", Default: "all", set: c.setRoles,
			Help: "What serve runs: any of ingest, api, console, portal, relay, sender and reaper, separated by commas."},
		{Path: "admin_token", set: checked(&c.API.AdminToken, checkToken),
			Help: "Bearer token for /v1 and the console. Generated beside a SQLite file; otherwise required."},
		{Path: "secret_key", set: checked(&client.SecretKey, checkKey),
			Help: "32 bytes in base64 that encrypt stored secrets. " +
				"Generated beside a SQLite file; otherwise required."},
		{Path: "extra_secret_keys", set: list(&client.ExtraSecretKeys, parseKey),
			Help: "More keys that only decrypt, separated by commas, for changing the secret key."},
		{Path: "shutdown_delay", Default: "0s", set: durationOrZero(&c.ShutdownDelay),
			Help: "How long serve goes on as usual after SIGTERM, while /readyz fails, for a load balancer to move away."},
		{Path: "shutdown_timeout", Default: "20s", set: duration(&c.ShutdownTimeout),
			Help: "How long requests, in and out, may go on after that delay."},
		{Path: "server", set: checked(&c.Server, checkServer),
			Help: "URL of a running Waybill, for commands to go through instead of opening the database."},
		{Path: "token", set: checked(&c.Token, checkToken),
			Help: "The API key that commands use. With a server, the default is the admin token."},

		{Path: "tls.cert", set: verbatim(&c.TLS.Cert),
			Help: "PEM file of the certificate chain. With it, serve speaks HTTPS only."},
		{Path: "tls.key", set: verbatim(&c.TLS.Key), Help: "PEM file of its private key."},

		{Path: "schema.name", set: verbatim(&client.Schema.Name),
			Help: "PostgreSQL schema for the tables. By default, the search_path decides."},
		{Path: "schema.partitions", set: partitions(&client.Schema.Partitions),
			Help: "For a sharded Vitess keyspace only: a power of two, up to 256. It can never be changed."},
		{Path: "schema.mode", Default: "auto", set: either(&client.Schema.VerifyOnly, "auto", "verify"),
			Help: "auto adds what is missing; verify runs no DDL."},
		{Path: "schema.indexes", Default: "auto", set: either(&client.Schema.ManualIndexes, "auto", "manual"),
			Help: "auto builds the indexes of large tables after startup; manual leaves them to you."},
		{Path: "schema.large_table", Default: "50000", set: count(&client.Schema.LargeTable, 10_000_000),
			Help: "Most rows of a table whose indexes are built at startup."},
		{Path: "schema.url", set: checked(&client.Schema.URL, checkURL),
			Help: "A direct URL of the same database, used only to change the schema."},
		{Path: "schema.timeout", Default: "5m", set: duration(&client.Schema.Timeout),
			Help: "How long startup may wait for the database and the schema."},

		{Path: "retention.completed", Default: "30d", set: retention(&client.Retention.Completed),
			Help: "How long completed, superseded and dropped deliveries are kept, or forever."},
		{Path: "retention.dead", Default: "90d", set: retention(&client.Retention.Dead),
			Help: "How long dead letters are kept, or forever."},
		{Path: "retention.attempts", Default: "90d", set: retention(&client.Retention.Attempts),
			Help: "The longest that records of attempts are kept, or forever."},
		{Path: "retention.events", Default: "30d", set: retention(&client.Retention.Events),
			Help: "How long outbox events are kept, or forever. Consumers can keep them for longer."},
		{Path: "retention.ignore_idle", Default: "forever", set: retention(&client.Retention.IgnoreIdle),
			Help: "How long a silent consumer keeps outbox events from being removed."},
		{Path: "retention.max_age", Default: "forever", set: retention(&client.Retention.MaxAge),
			Help: "The max_age of queues that have none: how long a delivery may wait before it becomes a dead letter."},

		{Path: "retention.audit", Default: "365d", set: retention(&client.Retention.Audit),
			Help: "How long entries of the audit log are kept, or forever."},
		{Path: "retention.archives", Default: "forever", set: retention(&client.Retention.Archives),
			Help: "How long you keep the archive's files, after which an erasure no longer reports them."},

		{Path: "ingest.listen", set: checked(&c.IngestListen, checkAddress),
			Help: "An address of its own for /in/{source}, so that only that faces the internet."},
		{Path: "ingest.tls.cert", set: verbatim(&c.IngestTLS.Cert),
			Help: "The certificate for that address. The default is tls.cert."},
		{Path: "ingest.tls.key", set: verbatim(&c.IngestTLS.Key), Help: "Its private key."},
		{Path: "ingest.max_body", Default: "25MiB", set: size(&client.MaxPayload, check.PayloadCeiling),
			Help: "Largest webhook body."},
		{Path: "ingest.max_memory", Default: "128MiB", set: size(&c.API.Ingest.MaxMemory, math.MaxInt64),
			Help: "Most bytes of bodies being received at one time."},
		{Path: "ingest.max_requests", Default: "1000", set: count(&c.API.Ingest.MaxRequests, 1_000_000),
			Help: "Most webhooks that wait for the database, and as many requests to /v1."},
		{Path: "outbox.max_payload", Default: "1MiB", set: size(&client.MaxOutboxPayload, check.PayloadCeiling),
			Help: "Largest payload of an outbox event."},
		{Path: "claim.max_bytes", Default: "8MiB", set: size(&c.API.ClaimBytes, math.MaxInt64),
			Help: "Byte budget of one claim."},

		{Path: "sender.allow_networks", set: list(&client.Sender.AllowNetworks, parseNetwork),
			Help: "Networks that the address guard lets through, as CIDRs separated by commas."},
		{Path: "sender.tenant_brokers", Default: "false", set: either(&client.Sender.TenantBrokers, "false", "true"),
			Help: "true lets tenants' subscriptions send to brokers, at public addresses only."},
		{Path: "sender.proxy", set: checked(&client.Sender.Proxy, checkProxy),
			Help: "An http, https or socks5 URL through which every request goes."},
		{Path: "sender.concurrency", Default: "2000", set: count(&client.Sender.Concurrency, sender.MaxConcurrency),
			Help: "Most requests open at one time, up to half of the limit on open files."},
		{Path: "sender.max_memory", Default: "256MiB", set: size(&client.Sender.MaxBytes, math.MaxInt64),
			Help: "Memory for the payloads and buffers being sent, shared among tenants."},
		{Path: "sender.max_retry_after", Default: "1h", set: duration(&client.Sender.MaxRetryAfter),
			Help: "The longest wait that a receiver can ask for."},
		{Path: "sender.disable_after", Default: "5d", set: orForever(&client.Sender.DisableAfter, "to disable none"),
			Help: "How long a subscription may do nothing but fail, or forever."},

		{Path: "log.level", Default: "info", set: level(&c.LogLevel), Help: "debug, info, warn or error."},
		{Path: "log.format", Default: "text", set: either(&c.LogJSON, "text", "json"), Help: "text or json."},
	}, c.tenantSettings(), c.privacySettings(), c.loginSettings()))
}

// listSettings are the settings that take a sequence in the YAML file.
var listSettings = []string{
	"roles", "extra_secret_keys", "sender.allow_networks", "portal.frame_origins",
	"oidc.scopes", "oidc.admin_groups", "oidc.subscriptions_groups", "oidc.read_groups", "oidc.inspect_groups",
}
