package database

import (
	"errors"
	"net/url"
	"slices"
	"strings"
)

// urlOptions are those of a URL's options that Waybill reads itself, by their names in libpq. Hosting services write URLs for
// other languages' drivers, and ours would send an option that they do not know to the server, as a setting.
type urlOptions map[string]string

var (
	// optionNames has the spellings as plain returns them.
	optionNames = map[string]string{
		"sslmode": "sslmode", "ssl": "ssl", "usessl": "ssl", "sslaccept": "sslaccept",
		"sslrootcert": "sslrootcert", "sslca": "sslrootcert", "sslcert": "sslcert", "sslkey": "sslkey",
		"pgbouncer": "pgbouncer", "schema": "schema",
	}

	// ignoredOptions tune another driver or its pool, or say who handed the URL out.
	ignoredOptions = []string{
		"autoreconnect", "connectionlimit", "encoding", "pool", "pooltimeout", "preparedstatements", "reconnect", "sockettimeout",
		"statementcachesize", "strict", "supa", "uselibpqcompat", "workaround",
	}
)

// plain makes one word of ssl-mode, ssl_mode and sslMode.
func plain(word string) string {
	return strings.ToLower(strings.NewReplacer("-", "", "_", "").Replace(word))
}

// takeOptions returns the rest as they were written, for the driver. Of two with one name, the last counts.
func takeOptions(query string) (options urlOptions, rest []string, err error) {
	options = urlOptions{}
	for pair := range strings.SplitSeq(query, "&") {
		key, value, _ := strings.Cut(pair, "=")
		switch name := optionNames[plain(key)]; {
		case name != "":
			if options[name], err = url.PathUnescape(value); err != nil {
				return nil, nil, errMalformed
			}
		case pair != "" && !slices.Contains(ignoredOptions, plain(key)):
			rest = append(rest, pair)
		}
	}
	if schema := options["schema"]; schema != "" && schema != "public" {
		// To ignore it would put the tables in the wrong place.
		return nil, nil, errors.New("the database URL has Prisma's schema option: remove it, and give Waybill's schema.name setting that value")
	}
	return options, rest, nil
}

// TLSMode is how much a connection asks of TLS, in MySQL's words.
type TLSMode string

// The modes, from the weakest.
const (
	TLSDisabled       TLSMode = "DISABLED"
	TLSPreferred      TLSMode = "PREFERRED"
	TLSRequired       TLSMode = "REQUIRED"
	TLSVerifyCA       TLSMode = "VERIFY_CA"
	TLSVerifyIdentity TLSMode = "VERIFY_IDENTITY"
)

// tlsModes has the words as plain returns them.
var tlsModes = map[string]TLSMode{
	"disabled": TLSDisabled, "disable": TLSDisabled, "false": TLSDisabled, "0": TLSDisabled,
	"preferred": TLSPreferred, "prefer": TLSPreferred, "allow": TLSPreferred,
	"required": TLSRequired, "require": TLSRequired, "noverify": TLSRequired, "true": TLSRequired, "1": TLSRequired,
	"verifyca":       TLSVerifyCA,
	"verifyidentity": TLSVerifyIdentity, "verifyfull": TLSVerifyIdentity,

	// As Node's drivers take them.
	`{"rejectunauthorized":false}`: TLSRequired, `{"rejectunauthorized":true}`: TLSVerifyIdentity,
}

// tlsMode is empty if the options name none.
func (o urlOptions) tlsMode() (mode TLSMode, _ error) {
	for _, name := range []string{"ssl", "sslmode"} { // The second says more, so it counts.
		if o[name] == "" {
			continue
		}
		if mode = tlsModes[plain(o[name])]; mode == "" {
			return "", errors.New("the database URL's " + name + " is invalid: use sslmode=disable, prefer, require, verify-ca or verify-full")
		}
	}
	switch accept := o["sslaccept"]; {
	case accept != "" && accept != "strict" && accept != "accept_invalid_certs":
		return "", errors.New("the database URL's sslaccept is invalid: use strict or accept_invalid_certs")
	case accept == "strict" && mode != TLSDisabled:
		return TLSVerifyIdentity, nil
	case accept != "" && mode == "":
		return TLSRequired, nil
	}
	return mode, nil
}
