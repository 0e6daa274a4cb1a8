// Package address reads brokers' URLs and credentials. No client's own parser sees them, since those also take the
// names of files and options that a tenant must not choose.
package address

import (
	"cmp"
	"fmt"
	"maps"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/waybillhq/waybill/internal/base/suggest"
	"github.com/waybillhq/waybill/pkg/broker"
)

// Form is what a driver's URLs look like.
type Form struct {
	// Example is shown to whoever gets the form wrong.
	Example string

	// Secure is the scheme that uses TLS. Port and SecurePort are the defaults without and with it.
	Secure           string
	Port, SecurePort int

	// Path matches the path without its first slash. If it is nil, there must be none.
	Path *regexp.Regexp

	Parameters []string
}

// Reader reads one address. It keeps the first mistake that it meets for [Reader.Err], and gives zero values for it.
type Reader struct {
	// Host is in lower case, and Path has no first slash.
	Host, HostPort, Path string
	TLS                  bool

	to    broker.Address
	form  Form
	query url.Values
	err   error
}

// Read begins to read an address of this form.
func (f Form) Read(to broker.Address) *Reader {
	u := to.URL
	r := &Reader{
		Host: strings.ToLower(u.Hostname()), Path: strings.TrimPrefix(u.Path, "/"), TLS: u.Scheme == f.Secure,
		to: to, form: f,
	}
	port := f.Port
	if r.TLS {
		port = f.SecurePort
	}
	r.HostPort = net.JoinHostPort(r.Host, cmp.Or(u.Port(), strconv.Itoa(port)))
	switch {
	case r.Host == "" || strings.Contains(u.Host, ","):
		r.Failf("the url must name one host, as in %s", f.Example)
	case !r.TLS && to.Credentials["tls_ca"]+to.Credentials["tls_cert"] != "":
		r.Failf("the credentials for TLS would not be used, since the url does not begin with %s://", f.Secure)
	case u.Fragment != "":
		r.Failf("the url has a #, which must be written %%23")
	case f.Path == nil && r.Path != "":
		r.Failf("the url must have no path, as in %s", f.Example)
	case f.Path != nil && !f.Path.MatchString(r.Path):
		r.Failf("the url's path must be as in %s", f.Example)
	}
	r.readQuery()
	return r
}

func (r *Reader) readQuery() {
	var err error
	if r.query, err = url.ParseQuery(r.to.URL.RawQuery); err != nil {
		r.Failf("the url's query cannot be read; write %%25 for a percent sign and %%3B for a semicolon")
	}
	for _, name := range slices.Sorted(maps.Keys(r.query)) {
		switch values := r.query[name]; {
		case len(r.form.Parameters) == 0:
			r.Failf("the url must have no parameters, as in %s", r.form.Example)
		case !slices.Contains(r.form.Parameters, name):
			r.Failf("the url has the unknown parameter %.40q; %s", name, suggest.Hint(name, r.form.Parameters))
		case len(values) > 1:
			r.Failf("the url has the parameter %s more than once", name)
		case values[0] == "":
			r.Failf("the url's parameter %s is empty", name)
		}
	}
}

// Failf notes a mistake.
func (r *Reader) Failf(format string, args ...any) {
	if r.err == nil {
		r.err = fmt.Errorf(format, args...)
	}
}

// Err returns the first mistake.
func (r *Reader) Err() error {
	return r.err
}

// Require notes a mistake if a parameter is missing.
func (r *Reader) Require(name string) {
	if !r.Has(name) {
		r.Failf("the url needs the parameter %s, as in %s", name, r.form.Example)
	}
}

// Has reports whether a parameter is given.
func (r *Reader) Has(name string) bool {
	return r.query.Has(name)
}

// Text returns a parameter of at most so many bytes, or "".
func (r *Reader) Text(name string, limit int) string {
	value := r.query.Get(name)
	if len(value) > limit {
		r.Failf("the url's %s has %d bytes; the limit is %d", name, len(value), limit)
	}
	return value
}

// Choice returns a parameter that is one of the choices, of which the first is the default.
func (r *Reader) Choice(name string, choices ...string) string {
	value := cmp.Or(r.query.Get(name), choices[0])
	if !slices.Contains(choices, value) {
		r.Failf("the url's %s cannot be %.40q; %s", name, value, suggest.Hint(value, choices))
	}
	return value
}

// Number returns a parameter from 1 to limit, or 0 if it is not given.
func (r *Reader) Number(name string, limit int) int {
	number, err := strconv.Atoi(r.query.Get(name))
	if r.Has(name) && (err != nil || number < 1 || number > limit) {
		r.Failf("the url's %s must be a whole number from 1 to %d", name, limit)
	}
	return number
}

// Pair returns two credentials that must be given together or not at all.
func (r *Reader) Pair(first, second string) (string, string) {
	one, other := r.to.Credentials[first], r.to.Credentials[second]
	if (one == "") != (other == "") {
		r.Failf("the credentials %s and %s must be given together", first, second)
	}
	return one, other
}

// ServerIdentity reports whether the address asks for the server's own cloud identity, and may have it. ownHosts
// matches the hosts and ports of that cloud, which alone may be shown it.
func (r *Reader) ServerIdentity(ownHosts *regexp.Regexp) bool {
	switch identity := r.to.Credentials["identity"]; {
	case identity == "":
	case identity != "server":
		r.Failf(`the credential identity can only be "server"`)
	case !r.to.Trusted:
		r.Failf("the server's own identity is only for a subscription that has no tenant, and that an operator makes")
	case !r.TLS || !ownHosts.MatchString(r.HostPort):
		r.Failf("the server's own identity is shown only to the cloud's own hosts, as in %s", r.form.Example)
	default:
		return r.err == nil
	}
	return false
}
