package database

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"regexp"
	"strings"

	"github.com/go-sql-driver/mysql"
)

func parseMySQLURL(raw string) (URL, error) {
	parsed, err := url.Parse(raw)
	if err != nil {
		return URL{}, errMalformed
	}
	options, rest, err := takeOptions(parsed.RawQuery)
	if err != nil {
		return URL{}, err
	}
	config, err := mysql.ParseDSN("/?" + strings.ReplaceAll(strings.Join(rest, "&"), "/", "%2F"))
	if err != nil {
		return URL{}, fmt.Errorf("the database URL has a bad option: %w", err)
	}
	config.Addr = net.JoinHostPort(parsed.Hostname(), cmp.Or(parsed.Port(), "3306"))
	config.User = parsed.User.Username()
	config.Passwd, _ = parsed.User.Password()
	config.DBName = strings.TrimPrefix(parsed.Path, "/")
	config.TLS = nil // It was made for the default host. The driver makes it again from the tls option.
	return finishMySQL(config, options)
}

var dsnPattern = regexp.MustCompile(`^(.*@(tcp|unix)?|tcp|unix)(\([^()@]*\))?/[^/@]*$`)

func parseMySQLDSN(raw string) (URL, error) {
	if !dsnPattern.MatchString(raw) {
		return URL{}, errors.New("the database URL is in no known form: " + urlForms)
	}
	slash := strings.LastIndex(raw, "/") // A password can have a ? in it.
	name, query, _ := strings.Cut(raw[slash:], "?")
	options, rest, err := takeOptions(query)
	if err != nil {
		return URL{}, err
	}
	config, err := mysql.ParseDSN(raw[:slash] + name + "?" + strings.Join(rest, "&"))
	if err != nil {
		return URL{}, fmt.Errorf("the database URL is not a valid MySQL DSN: %w", err)
	}
	return finishMySQL(config, options)
}

func finishMySQL(config *mysql.Config, options urlOptions) (URL, error) {
	if config.DBName == "" {
		return URL{}, errors.New("the database URL names no database: end it with /DATABASE")
	}
	for name := range config.Params {
		// The driver would send it as SET password = ..., which the server would either obey or quote.
		if name = strings.ToLower(name); strings.Contains(name, "pass") || name == "pwd" {
			return URL{}, errors.New("the database URL has a password option: write USER:PASSWORD@ before the host")
		}
	}
	settings, err := applyTLS(config, options)
	if err != nil {
		return URL{}, err
	}
	return URL{Dialect: MySQL, MySQLTLS: settings, mysql: config}, nil
}
