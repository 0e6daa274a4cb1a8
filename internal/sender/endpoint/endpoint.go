// Package endpoint holds the rules on the URLs, headers and credentials that users give for outgoing requests.
package endpoint

import (
	"cmp"
	"errors"
	"maps"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/waybillhq/waybill/internal/base/check"
	"github.com/waybillhq/waybill/internal/base/units"
	"github.com/waybillhq/waybill/pkg/broker"
)

const (
	maxURL         = 2048
	maxHeaders     = 20
	maxHeaderBytes = 8 * units.KiB
)

// numericHost ends in a number, as 2130706433 and 0x7f.1 do. Resolvers and proxies disagree on what those mean.
var numericHost = regexp.MustCompile(`(?i)(^|\.)(\d+|0x[0-9a-f]*)\.?$`)

// straySpace is white space that is more likely pasted by mistake than part of a path or a query.
var straySpace = regexp.MustCompile(`(?i) $| https?://|[^\PZ ]|\x{85}`)

// CheckURL admits an http or https URL, which may still need [Escape], or a broker's, which [CheckAddress] looks into. Its
// errors do not quote the URL, which may hold a token.
func CheckURL(text string) error {
	if IsBroker(text) {
		return checkBrokerURL(text)
	}
	err := CheckHTTP(text)
	if schemes := broker.Schemes(); errors.Is(err, errNotHTTP) && len(schemes) > 0 {
		return invalid("%w, or be a broker's, of the scheme %s", err, strings.Join(schemes, ", "))
	}
	return err
}

var errNotHTTP = invalid("the url must start with https:// or http://, and name a host")

func checkBrokerURL(text string) error {
	u, err := url.Parse(text)
	switch {
	case err != nil: // Its message could quote a part of a password.
		return invalid("the url cannot be read; if it holds a password, give that in the credentials instead")
	case u.User != nil:
		return invalid("the url has a user or password, and so have the credentials; give them once")
	case strings.Contains(u.EscapedPath()+u.EscapedFragment(), "@") || u.Fragment != "":
		return invalid("the url has an @ or a # after its host; if it holds a password, give that in the credentials instead")
	case strings.ContainsFunc(text, unicode.IsSpace):
		return invalid("the url has white space; if that is meant, escape it, as %%20 does a space")
	}
	return check.Text("url", text, maxURL)
}

// CheckHTTP is CheckURL without the brokers.
func CheckHTTP(text string) error {
	if err := check.Text("url", text, maxURL); err != nil {
		return err
	}
	if strings.TrimLeftFunc(text, unicode.IsSpace) != text {
		return invalid("the url begins with white space")
	}
	u, err := url.Parse(text)
	if cause, ok := errors.AsType[*url.Error](err); ok {
		return invalid("the url cannot be read: %w", cause.Err)
	}
	host := u.Hostname()
	_, notAnAddress := netip.ParseAddr(host)
	port, badPort := strconv.ParseUint(cmp.Or(u.Port(), "80"), 10, 16)
	switch {
	case u.Scheme != "http" && u.Scheme != "https" || host == "":
		return errNotHTTP
	case u.User != nil:
		return invalid("the url must not hold a user or password, since it is stored and shown as it is; " +
			"use an Authorization header")
	case straySpace.MatchString(text):
		return invalid("the url has white space at its end, before another url, or other than a plain space; " +
			"if that is meant, escape it, as %%20 does a space")
	case strings.ContainsFunc(host, func(r rune) bool { return r > unicode.MaxASCII }):
		return invalid("the url's host must be ASCII; write an international name in its xn-- form")
	case notAnAddress != nil && numericHost.MatchString(host):
		return invalid("the url's host %.80q is neither a name nor an address in the usual form, such as 203.0.113.7",
			host)
	case badPort != nil || port == 0:
		return invalid("the url's port must be from 1 to 65535")
	}
	return nil
}

var (
	headerName = regexp.MustCompile("^[A-Za-z0-9!#$%&'*+.^_`|~-]{1,100}$")

	// transportHeader frames or routes a request, or belongs to a CloudEvent.
	transportHeader = regexp.MustCompile(`(?i)^(host|connection|keep-alive|te|trailer|transfer-encoding|upgrade|` +
		`expect|content-(length|type|encoding)|proxy-.*|ce-.*)$`)

	ownHeader = regexp.MustCompile(`(?i)^(webhook-(id|timestamp|signature)|waybill-.*)$`)
)

// CheckHeaderName admits a name that the sender can set.
func CheckHeaderName(name string) error {
	switch {
	case !headerName.MatchString(name): // It is not quoted, since it may be a whole header with its value.
		return invalid("a name is not a header's name, which is up to 100 letters, digits and dashes, with no space or colon")
	case transportHeader.MatchString(name):
		return invalid("the header %s is set by the sender, and cannot be chosen", name)
	}
	return nil
}

// CheckHeaders admits extra headers that have none of the taken names. Its errors do not quote a value.
func CheckHeaders(headers map[string]string, taken ...string) error {
	if len(headers) > maxHeaders {
		return invalid("there are %d headers; the limit is %d", len(headers), maxHeaders)
	}
	size := 0
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		isSame := func(other string) bool { return strings.EqualFold(name, other) }
		switch err := CheckHeaderName(name); {
		case err != nil:
			return err
		case ownHeader.MatchString(name) || slices.ContainsFunc(taken, isSame):
			return invalid("the header %s would be set twice", name)
		case !IsHeaderValue(headers[name]):
			return invalid("the value of the header %s must be printable ASCII", name)
		}
		taken = append(taken, name)
		size += len(name) + len(headers[name])
	}
	if size > maxHeaderBytes {
		return invalid("the headers are %d bytes long; the limit is %d", size, maxHeaderBytes)
	}
	return nil
}

// IsHeaderValue reports whether text can stand in a header as it is.
func IsHeaderValue(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' })
}

func invalid(format string, args ...any) error {
	return check.Errorf(check.ErrInvalid, format, args...)
}
