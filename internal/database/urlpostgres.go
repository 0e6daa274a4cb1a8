package database

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

var libpqModes = map[TLSMode]string{
	TLSDisabled: "disable", TLSPreferred: "prefer", TLSRequired: "require", TLSVerifyCA: "verify-ca", TLSVerifyIdentity: "verify-full",
}

func parsePostgres(raw string) (URL, error) {
	address, query, _ := strings.Cut(raw, "?")
	options, rest, err := takeOptions(query)
	if err != nil {
		return URL{}, err
	}
	tls, err := options.forLibpq()
	if err != nil {
		return URL{}, err
	}
	config, err := pgxpool.ParseConfig(address + "?" + strings.Join(append(rest, tls...), "&"))
	if err != nil {
		// The inner error names a bad option, such as connect_timeout, and leaves out the URL.
		if cause := errors.Unwrap(err); cause != nil && strings.Contains(raw, "@") && !strings.Contains(cause.Error(), "://") {
			return URL{}, fmt.Errorf("the database URL is not valid: %w", cause)
		}
		return URL{}, errMalformed
	}
	if c := config.ConnConfig; options["pgbouncer"] == "true" && c.DefaultQueryExecMode == pgx.QueryExecModeCacheStatement {
		c.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe // As adaptToPooler would, on finding one.
	}
	if c := config.ConnConfig; c.ValidateConnect == nil && slices.ContainsFunc(c.Fallbacks, func(f *pgconn.FallbackConfig) bool {
		return f.Host != c.Host || f.Port != c.Port
	}) {
		c.ValidateConnect = pgconn.ValidateConnectTargetSessionAttrsReadWrite // Of several hosts, a standby is never the one that is meant.
	}
	return URL{Dialect: Postgres, postgres: config}, nil
}

// forLibpq writes the TLS options as pgx reads them.
func (o urlOptions) forLibpq() (pairs []string, _ error) {
	mode, err := o.tlsMode()
	switch {
	case err != nil:
		return nil, err
	case mode == TLSPreferred && o["sslmode"] == "allow": // Only PostgreSQL can try without TLS first.
		pairs = append(pairs, "sslmode=allow")
	case mode != "":
		pairs = append(pairs, "sslmode="+libpqModes[mode])
	}
	for _, name := range []string{"sslrootcert", "sslcert", "sslkey"} {
		if path, given := o[name]; given {
			pairs = append(pairs, name+"="+strings.ReplaceAll(url.QueryEscape(path), "+", "%20")) // To libpq, a + is not a space.
		}
	}
	return pairs, nil
}
