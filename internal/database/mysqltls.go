package database

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"

	"github.com/go-sql-driver/mysql"
)

// MySQLTLS is what a MySQL URL asks of TLS, in whichever way it was written.
type MySQLTLS struct {
	// Mode is empty if the URL names a configuration that the application has registered with the driver.
	Mode TLSMode

	// CA, Cert and Key are files. Without a CA, the system's authorities are trusted.
	CA, Cert, Key string
}

// driverModes are the values of the driver's own tls option.
var driverModes = map[string]TLSMode{
	"": TLSDisabled, "false": TLSDisabled, "preferred": TLSPreferred, "skip-verify": TLSRequired, "true": TLSVerifyIdentity,
}

// applyTLS sets up what the options ask for. If they ask for nothing, it leaves the driver to read its own.
func applyTLS(config *mysql.Config, options urlOptions) (MySQLTLS, error) {
	mode, err := options.tlsMode()
	if err != nil {
		return MySQLTLS{}, err
	}
	s := MySQLTLS{Mode: mode, CA: options["sslrootcert"], Cert: options["sslcert"], Key: options["sslkey"]}
	own := driverModes[config.TLSConfig]
	if s == (MySQLTLS{}) {
		return MySQLTLS{Mode: own}, nil
	}
	if config.TLSConfig != "" {
		if s.Mode = cmp.Or(mode, own); own == "" || s.Mode != own {
			return MySQLTLS{}, errors.New("the database URL's tls option disagrees with its ssl options: remove it")
		}
	}
	switch {
	case s.Mode == TLSDisabled:
		return MySQLTLS{Mode: TLSDisabled}, nil
	case s.CA == "system": // Anybody can get a certificate from those, so only its name proves anything.
		s.Mode, s.CA = TLSVerifyIdentity, ""
	case s.CA != "" && s.Mode != TLSVerifyIdentity: // To name an authority is to ask for a check.
		s.Mode = TLSVerifyCA
	case s.Mode == TLSVerifyCA:
		return MySQLTLS{}, errors.New("the database URL asks to verify the server's authority and names none: add ssl-ca=FILE, or use VERIFY_IDENTITY")
	case s.Mode == "":
		s.Mode = TLSRequired
	}
	config.AllowFallbackToPlaintext = s.Mode == TLSPreferred
	config.TLS, err = s.config()
	return s, err
}

// config leaves the server's name to the driver.
func (s MySQLTLS) config() (*tls.Config, error) {
	config := &tls.Config{InsecureSkipVerify: s.Mode != TLSVerifyIdentity} //nolint:gosec // The URL has chosen.
	if s.CA != "" {
		text, err := os.ReadFile(s.CA)
		if err != nil {
			return nil, fmt.Errorf("the database URL's ssl-ca cannot be read: %w", err)
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(text) {
			return nil, fmt.Errorf("the database URL's ssl-ca, %s, holds no certificate in PEM form", s.CA)
		}
	}
	if s.Mode == TLSVerifyCA {
		config.VerifyConnection = func(state tls.ConnectionState) error { return verifyChain(state.PeerCertificates, config.RootCAs) }
	}
	if (s.Cert == "") != (s.Key == "") {
		return nil, errors.New("the database URL needs both ssl-cert and ssl-key for a client certificate; the server's authority goes in ssl-ca")
	}
	if s.Cert != "" {
		pair, err := tls.LoadX509KeyPair(s.Cert, s.Key)
		if err != nil {
			return nil, fmt.Errorf("the database URL's ssl-cert and ssl-key cannot be used: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

// verifyChain is the usual check without that of the host's name, which MySQL's own certificates do not have.
func verifyChain(chain []*x509.Certificate, roots *x509.CertPool) error {
	options := x509.VerifyOptions{Roots: roots, Intermediates: x509.NewCertPool()}
	for _, certificate := range chain[1:] { // A client's handshake fails before this if there is no first.
		options.Intermediates.AddCert(certificate)
	}
	_, err := chain[0].Verify(options)
	return err
}
