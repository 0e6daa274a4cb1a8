package provider

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/waybillhq/waybill/internal/base/check"
	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/base/units"
	"github.com/waybillhq/waybill/internal/sender/endpoint"
)

// Options are what a source may choose about its provider.
type Options struct {
	// Tolerance is zero for the default.
	Tolerance time.Duration
	Custom    Custom

	// VerifyToken is what [HashVerifyToken] made of the token in Meta's handshake.
	VerifyToken string
}

// Custom is a wire format that a source describes itself. storage.CustomProvider documents the fields. It is converted
// to this type, so the two must have the same fields in the same order.
type Custom struct {
	Header, Prefix, Algorithm, Encoding, Signed, TimestampHeader string
	IDHeader, IDPath, TypeHeader, TypePath                       string
	TimestampPrefix, Separator, TimestampFormat, Username        string
}

const (
	defaultTolerance = 5 * time.Minute
	maxTolerance     = units.Day
	maxPrefix        = 40
	maxUsername      = 255
)

// Each custom kind of provider takes its authFields, and the labelFields.
var (
	authFields = map[string][]string{
		"hmac": {
			"header", "prefix", "algorithm", "encoding", "signed",
			"timestamp_header", "timestamp_prefix", "separator", "timestamp_format",
		},
		"token": {"header", "prefix", "username"},
	}
	labelFields = []string{"id_header", "id_path", "type_header", "type_path"}
)

// With applies options to the provider. They must have passed Check.
func (p Provider) With(options Options) Provider {
	if p.customKind != "" {
		p = options.Custom.provider(p.customKind)
	}
	p.tolerance, p.verifyToken = cmp.Or(options.Tolerance, p.tolerance), options.VerifyToken
	return p
}

// provider builds the provider "hmac", "token" or "none" for this format.
func (c Custom) provider(kind string) Provider {
	p := Provider{
		customKind: kind,
		describe:   c.describe,
		headerID:   firstOf(c.IDHeader),
		headers:    slicex.Map(c.keptHeaders(), strings.ToLower),
	}
	switch kind {
	case "hmac":
		p = c.complete(p)
		p.authHeader = c.Header
	case "token":
		t := c.token()
		p.CheckSecret, p.sign, p.verify, p.authHeader = checkToken, t.sign, t.verify, t.header
		p.challenge = t.scheme()
	case "none":
		p.Open, p.CheckSecret, p.sign, p.keys = true, checkSigningSecret, signStandard, standardKeys
	}
	return p
}

// complete declares a provider that signs with an HMAC in this format. It fills in what p leaves out.
func (c Custom) complete(p Provider) Provider {
	p.SignsURL = strings.Contains(c.Signed, urlMark)
	if p.sign == nil {
		p.sign = c.signHMAC
	}
	if p.verify == nil {
		p.verify = c.verifyHMAC
	}
	if p.describe == nil {
		p.describe = c.describe
	}
	if p.headerID == nil && c.IDHeader != "" {
		p.headerID = firstOf(c.IDHeader)
	}
	if c.isTimed() {
		p.tolerance = cmp.Or(p.tolerance, defaultTolerance)
	}
	return p
}

func (c Custom) describe(r request, document []byte) (Labels, error) {
	eventType := cmp.Or(r.header.Get(c.TypeHeader), typeAt(document, c.TypePath))
	return Labels{Type: eventType, DeliveryID: scalarAt(document, c.IDPath)}, nil
}

// Check returns why the options make no sense for the provider of that name, if they do not.
func (o Options) Check(name string) error {
	if o.VerifyToken != "" && name != "meta" {
		return check.InField("verify_token", invalid("only the provider meta takes a verify token"))
	}
	if err := o.Custom.check(name); err != nil || o.Tolerance == 0 {
		return err
	}
	if providers[name].With(Options{Custom: o.Custom}).tolerance == 0 {
		return check.InField("tolerance", invalid("this %s source has no signed time, so it takes no tolerance", name))
	}
	if o.Tolerance < time.Second || o.Tolerance > maxTolerance {
		return check.InField("tolerance", invalid("the tolerance is %s; it must be from 1s to %s",
			units.Duration(o.Tolerance), units.Duration(maxTolerance)))
	}
	return nil
}

func (c Custom) check(name string) error {
	given, takes := c.given(), slices.Concat(authFields[name], labelFields)
	if providers[name].customKind == "" && len(given) > 0 {
		return invalidCustom(given[0], "the provider %s has a fixed format, so it takes no %s; that is for hmac, token or none",
			name, strings.Join(given, ", "))
	}
	for _, field := range given {
		if !slices.Contains(takes, field) {
			return invalidCustom(field, "the provider %s takes no %s, only %s", name, field, strings.Join(takes, ", "))
		}
	}
	switch {
	case c.IDHeader != "" && c.IDPath != "":
		return invalidCustom("id_path", "give an id_header or an id_path, not both")
	case c.TypeHeader != "" && c.TypePath != "":
		return invalidCustom("type_path", "give a type_header or a type_path, not both")
	case c.Username != "" && (c.Header != "" || c.Prefix != ""):
		return invalidCustom("username",
			"a username is for Basic authentication, which has a fixed header and prefix; leave those out")
	case len(c.Username) > maxUsername || !endpoint.IsHeaderValue(c.Username) || strings.Contains(c.Username, ":"):
		return invalidCustom("username", "the username must be at most %d printable ASCII characters, with no colon; "+
			"the password is the source's secret", maxUsername)
	}
	err := cmp.Or(
		inCustom("prefix", checkPrefix(c.Prefix)), inCustom("timestamp_prefix", checkPrefix(c.TimestampPrefix)),
		inCustom("id_header", c.checkKeptHeader(c.IDHeader)), inCustom("type_header", c.checkKeptHeader(c.TypeHeader)),
		inCustom("timestamp_header", c.checkKeptHeader(c.TimestampHeader)), inCustom("header", checkHeader(c.Header)),
		inCustom("id_path", checkPaths(nonEmpty(c.IDPath))), inCustom("type_path", checkPaths(nonEmpty(c.TypePath))),
	)
	if err != nil || name != "hmac" {
		return err
	}
	return c.checkHMAC()
}

func checkPrefix(text string) error {
	if len(text) > maxPrefix || !endpoint.IsHeaderValue(text) || strings.HasPrefix(text, " ") {
		return invalid("a prefix must be at most %d printable ASCII characters, and not start with a space", maxPrefix)
	}
	return nil
}

func (c Custom) checkKeptHeader(name string) error {
	if name != "" && isCredential(name, c.Header) {
		return invalid("the header %.100s holds a credential, which is never stored, so it cannot give an id, type or time", name)
	}
	return checkHeader(name)
}

func checkHeader(name string) error {
	switch {
	case strings.Contains(name, "*"):
		return invalid("%.40q is not one header's name", name)
	case name == "" || isCloudEventHeader(name): // Unlike a subscription, a source makes no CloudEvents of its own.
		return nil
	}
	return endpoint.CheckHeaderName(name)
}

func isCloudEventHeader(name string) bool {
	attribute, ok := strings.CutPrefix(strings.ToLower(name), "ce-")
	return ok && endpoint.CheckHeaderName(attribute) == nil
}

func (c Custom) keptHeaders() []string {
	return nonEmpty(c.IDHeader, c.TypeHeader, c.TimestampHeader)
}

// given names the fields that are set, as users write them.
func (c Custom) given() []string {
	fields := map[string]string{
		"header": c.Header, "prefix": c.Prefix, "algorithm": c.Algorithm, "encoding": c.Encoding, "signed": c.Signed,
		"timestamp_header": c.TimestampHeader, "id_header": c.IDHeader, "id_path": c.IDPath,
		"type_header": c.TypeHeader, "type_path": c.TypePath, "timestamp_prefix": c.TimestampPrefix,
		"separator": c.Separator, "timestamp_format": c.TimestampFormat, "username": c.Username,
	}
	maps.DeleteFunc(fields, func(_, value string) bool { return value == "" })
	return slices.Sorted(maps.Keys(fields))
}

func nonEmpty(texts ...string) []string {
	return slices.DeleteFunc(texts, func(text string) bool { return text == "" })
}

func invalid(format string, args ...any) error {
	return check.Errorf(check.ErrInvalid, format, args...)
}

// inCustom marks an error as being about one of Custom's fields, by the name that users write.
func inCustom(field string, err error) error {
	return check.InField("custom."+field, err)
}

func invalidCustom(field, format string, args ...any) error {
	return inCustom(field, invalid(format, args...))
}
