package endpoint

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/waybillhq/waybill/internal/base/check"
	"github.com/waybillhq/waybill/internal/base/suggest"
	"github.com/waybillhq/waybill/internal/base/units"
	"github.com/waybillhq/waybill/pkg/broker"
)

// The names of the credentials for TLS, which every kind of destination takes, and of those for OAuth2 over HTTP.
const (
	TLSCA   = "tls_ca"
	TLSCert = "tls_cert"
	TLSKey  = "tls_key"

	OAuthTokenURL     = "oauth2_token_url" //nolint:gosec // It is a name.
	OAuthClientID     = "oauth2_client_id"
	OAuthClientSecret = "oauth2_client_secret" //nolint:gosec // It is a name.
	OAuthScopes       = "oauth2_scopes"
	OAuthAudience     = "oauth2_audience"
)

// MaxCredentials bounds all of a subscription's together.
const MaxCredentials = 32 * units.KiB

var (
	tlsNames   = []string{TLSCA, TLSCert, TLSKey}
	oauthNames = []string{OAuthTokenURL, OAuthClientID, OAuthClientSecret, OAuthScopes, OAuthAudience}
)

// Scheme returns a URL's, in lower case.
func Scheme(url string) string {
	scheme, _, _ := strings.Cut(url, ":")
	return strings.ToLower(scheme)
}

// IsBroker reports whether a URL's scheme has a driver in this program.
func IsBroker(url string) bool {
	_, found := broker.Find(Scheme(url))
	return found
}

// MoveLogin takes the user and password out of a broker's URL, where people write them, and adds them to a copy of the
// credentials. It leaves for CheckURL to refuse a URL that it cannot read, or whose login is in the credentials too.
func MoveLogin(text string, credentials map[string]string) (string, map[string]string) {
	u, err := url.Parse(text)
	if err != nil || u.User == nil || !IsBroker(text) || credentials["username"] != "" || credentials["password"] != "" {
		return text, credentials
	}
	moved := map[string]string{}
	maps.Copy(moved, credentials)
	if name := u.User.Username(); name != "" {
		moved["username"] = name
	}
	if password, _ := u.User.Password(); password != "" {
		moved["password"] = password
	}
	u.User = nil
	return u.String(), moved
}

// CheckAddress admits credentials for a URL that has passed CheckURL, or is empty. Its errors quote no value.
func CheckAddress(text string, credentials map[string]string, trusted bool) error {
	if text == "" && len(credentials) > 0 {
		return check.InField(fieldOf(slices.Sorted(maps.Keys(credentials))[0]), invalid("credentials need a url"))
	}
	driver, isBroker := broker.Find(Scheme(text))
	names := slices.Concat(oauthNames, tlsNames)
	if isBroker {
		names = slices.Concat(driver.Credentials, tlsNames)
	}
	if err := checkValues(credentials, names); err != nil {
		return err
	}
	if _, err := TLSConfig(credentials); err != nil {
		return invalid("%w", err)
	}
	if !isBroker {
		return checkOAuth(credentials)
	}
	u, err := url.Parse(text)
	if err != nil {
		return CheckURL(text)
	}
	if driver.Check == nil {
		return nil
	}
	if err := driver.Check(broker.Address{URL: u, Credentials: credentials, Trusted: trusted}); err != nil {
		return invalid("%w", err)
	}
	return nil
}

func checkValues(credentials map[string]string, names []string) error {
	size := 0
	for _, name := range slices.Sorted(maps.Keys(credentials)) {
		if !slices.Contains(names, name) {
			shown := "one of the names" // A long one may be a value.
			if len(name) <= 24 && headerName.MatchString(name) {
				shown = name
			}
			return invalid("%s is not a credential for this kind of url; %s", shown, suggest.Hint(name, names))
		}
		if credentials[name] == "" {
			return check.InField(fieldOf(name), invalid("the credential %s is empty", name))
		}
		if err := check.Text("credential "+name, credentials[name], MaxCredentials); err != nil {
			return check.InField(fieldOf(name), err)
		}
		size += len(credentials[name])
	}
	if size > MaxCredentials {
		return invalid("the credentials are %d bytes long; the limit is %d", size, MaxCredentials)
	}
	return nil
}

// fieldOf returns the field of a form that has a credential. Those without one of their own share one.
func fieldOf(name string) string {
	if slices.Contains([]string{TLSCA, TLSCert, TLSKey, OAuthTokenURL, OAuthClientID, OAuthClientSecret}, name) {
		return name
	}
	return "credentials"
}

func checkOAuth(credentials map[string]string) error {
	if !slices.ContainsFunc(oauthNames, func(name string) bool { return credentials[name] != "" }) {
		return nil
	}
	for _, name := range []string{OAuthTokenURL, OAuthClientID, OAuthClientSecret} {
		if credentials[name] == "" {
			return check.InField(name, invalid("OAuth2 needs the credential %s too", name))
		}
	}
	if err := CheckHTTP(credentials[OAuthTokenURL]); err != nil {
		return check.InField(OAuthTokenURL, invalid("the credential %s: %w", OAuthTokenURL, err))
	}
	return nil
}

// CheckAuthorization refuses a header that OAuth2 would replace. It needs only the names of both.
func CheckAuthorization(headers, credentials map[string]string) error {
	if _, usesOAuth := credentials[OAuthTokenURL]; usesOAuth {
		for name := range headers {
			if strings.EqualFold(name, "Authorization") {
				return invalid("the header %s would be set twice, since OAuth2 sets it", name)
			}
		}
	}
	return nil
}

// TLSConfig trusts the credentials' CA besides the system's, and presents their certificate.
func TLSConfig(credentials map[string]string) (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if credentials[TLSCA] != "" {
		system, _ := x509.SystemCertPool() // A machine may have none.
		config.RootCAs = cmp.Or(system, x509.NewCertPool())
		if !config.RootCAs.AppendCertsFromPEM(pemOf(credentials[TLSCA])) {
			return nil, check.InField(TLSCA,
				errors.New("the credential tls_ca has no certificate; give the PEM text, and not a file's name"))
		}
	}
	if credentials[TLSCert] == "" && credentials[TLSKey] == "" {
		return config, nil
	}
	pair, err := tls.X509KeyPair(pemOf(credentials[TLSCert]), pemOf(credentials[TLSKey]))
	if err != nil {
		return nil, check.InField(faultInPair(credentials),
			errors.New("the credentials tls_cert and tls_key must be the PEM texts of a certificate and of its "+
				"key, which has no password: "+strings.TrimPrefix(err.Error(), "tls: ")))
	}
	config.Certificates = []tls.Certificate{pair}
	return config, nil
}

// faultInPair names the half of a bad pair that is to blame: the key, unless there is no certificate to match it with.
func faultInPair(credentials map[string]string) string {
	for block, rest := pem.Decode(pemOf(credentials[TLSCert])); block != nil; block, rest = pem.Decode(rest) {
		if _, err := x509.ParseCertificate(block.Bytes); err == nil {
			return TLSKey
		}
	}
	return TLSCert
}

// pemOf mends the line breaks of a text that has been through a variable or a second JSON encoding, and its indentation.
func pemOf(text string) []byte {
	lines := strings.Split(strings.NewReplacer(`\r`, "", `\n`, "\n").Replace(text), "\n")
	for i := range lines {
		lines[i] = strings.TrimSpace(lines[i])
	}
	return []byte(strings.Join(lines, "\n"))
}
