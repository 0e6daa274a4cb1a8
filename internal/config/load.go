package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/waybillhq/waybill/internal/base/paste"
	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/base/suggest"
)

const (
	variablePrefix = "WAYBILL_"

	// fileVariable names the YAML file when no flag does.
	fileVariable = variablePrefix + "CONFIG"
)

// Inputs are where settings come from, the strongest first.
type Inputs struct {
	// Flags are the flags that were given, by the setting's path.
	Flags map[string]string

	// Environment is in the form of os.Environ.
	Environment []string

	// File is the YAML file, or empty.
	File string
}

// given is a value, and where it came from in the words that an error should use.
type given struct {
	value, origin string
	layer         layer

	// file is set if the value was read from a file of its own.
	file string
}

// layer is a way to give a setting. A higher one wins.
type layer int

const (
	unset layer = iota
	fromFile
	fromEnvironment
	fromFlag
)

// Load reads every setting. It also returns the WAYBILL_ variables that it does not know. Those are not errors, because
// Kubernetes sets some by itself for a service named waybill.
func Load(in Inputs) (config Config, unknown []Unknown, err error) {
	settings := config.settings()
	environment := map[string]string{}
	for _, entry := range in.Environment {
		if name, value, _ := strings.Cut(entry, "="); strings.HasPrefix(name, variablePrefix) {
			environment[name] = value
		}
	}
	values := map[string]given{}
	if file := cmp.Or(in.File, paste.Value(environment[fileVariable])); file != "" {
		if values, err = readFile(file, settings, &config.Declared); err != nil {
			return Config{}, nil, err
		}
	}

	for _, s := range settings {
		// An empty variable counts as unset, except that an empty database must not quietly become SQLite.
		isDatabase := s.Path == "db" || s.Path == "db"+fileSuffix
		if value, ok := environment[s.Variable()]; ok && (paste.Value(value) != "" || isDatabase) {
			values[s.Path] = given{value: value, origin: s.Variable(), layer: fromEnvironment}
		}
		delete(environment, s.Variable())
		if value, ok := in.Flags[s.Path]; ok {
			values[s.Path] = given{value: value, origin: "--" + s.Flag(), layer: fromFlag}
		}
	}
	if err := readSecretFiles(values); err != nil {
		return Config{}, nil, err
	}
	for _, s := range settings {
		if err := s.apply(values); err != nil {
			return Config{}, nil, err
		}
	}
	unknown = unknownIn(environment, settings)
	if values["db"].layer == unset && config.Server == "" {
		err = checkMisnamedDatabase(unknown)
	}
	err = cmp.Or(err, config.followFiles(values), config.checkTLS(),
		config.setPortal(), config.setArchive(), config.setOIDC())
	return config, unknown, err
}

// Unknown is a variable that is not a setting, with the one that may have been meant.
type Unknown struct {
	Variable, Closest string
}

func unknownIn(environment map[string]string, settings []Setting) (unknown []Unknown) {
	known := slicex.Map(settings, func(s Setting) string { return strings.TrimPrefix(s.Variable(), variablePrefix) })
	for _, name := range slices.Sorted(maps.Keys(environment)) {
		if name == fileVariable || strings.HasPrefix(name, variablePrefix+"TEST_") {
			continue
		}
		u := Unknown{Variable: name}
		// Kubernetes sets WAYBILL_PORT for a service of that name, and it is no misspelling of a setting of the portal.
		word := strings.TrimPrefix(name, variablePrefix)
		if closest := suggest.Closest(word, known); closest != "" && word != "PORT" {
			u.Closest = variablePrefix + closest
		}
		unknown = append(unknown, u)
	}
	return unknown
}

func (c *Config) checkTLS() error {
	switch {
	case (c.TLS.Cert == "") != (c.TLS.Key == ""):
		return errors.New("tls.cert and tls.key go together; set both or neither")
	case (c.IngestTLS.Cert == "") != (c.IngestTLS.Key == ""):
		return errors.New("ingest.tls.cert and ingest.tls.key go together; set both or neither")
	case c.IngestTLS.Cert != "" && c.IngestListen == "":
		return errors.New("ingest.tls is for the address in ingest.listen, which is not set; " +
			"for one address, use tls.cert and tls.key")
	}
	return nil
}

func (s Setting) apply(values map[string]given) error {
	v, ok := values[s.Path]
	if !ok {
		v = given{value: s.Default, origin: s.Path}
	}
	v.value = paste.Value(v.value) // Docker's --env-file keeps quotes, and a mounted secret often ends in a line break.
	switch {
	case s.set == nil, v.value == "" && s.Default == "":
		return nil
	case v.value == "":
		return fmt.Errorf("%s: it is empty; leave it out to get the default, %s", v.origin, s.Default)
	}
	if err := s.set(v.value); err != nil {
		return fmt.Errorf("%s: %w", v.origin, err)
	}
	return nil
}
