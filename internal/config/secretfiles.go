package config

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/waybillhq/waybill/internal/base/paste"
	"github.com/waybillhq/waybill/internal/database"
)

// secretSettings are the settings that can hold a secret. Each has a twin, which names a file with its value.
var secretSettings = []string{
	"db", "db_password", "admin_token", "secret_key", "extra_secret_keys", "token", "schema.url", "sender.proxy",
	"archive.secret_key", "oidc.client_secret",
}

const fileSuffix = "_file"

// withFileTwins puts each twin behind its setting. A twin has no setter, since its file goes to that setting's.
func withFileTwins(settings []Setting) (all []Setting) {
	for _, s := range settings {
		all = append(all, s)
		if slices.Contains(secretSettings, s.Path) {
			all = append(all, Setting{Path: s.Path + fileSuffix, Help: "A file with the value of " + s.Path + "."})
		}
	}
	return all
}

// readSecretFiles gives a setting the text of its twin's file, unless it was itself given in a stronger way.
func readSecretFiles(values map[string]given) error {
	for _, path := range secretSettings {
		direct, twin := values[path], values[path+fileSuffix]
		file, sameLayer := paste.Value(twin.value), direct.layer == twin.layer
		switch {
		case twin.layer == unset || twin.layer < direct.layer || sameLayer && file == "":
			continue
		case sameLayer && paste.Value(direct.value) != "":
			return fmt.Errorf("%s and %s are both set; keep one", direct.origin, twin.origin)
		case file == "" && path == "db":
			return fmt.Errorf("%s: it is empty; name a file that holds the database URL, or leave it out", twin.origin)
		case file == "":
			continue
		}
		text, err := paste.ReadFile(file, paste.MaxFile)
		if err != nil && path == "db" {
			err = fmt.Errorf("%w; the file must hold the database URL, and a SQLite file is given as db=sqlite:PATH", err)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", twin.origin, err)
		}
		values[path] = given{value: text, origin: twin.origin, layer: twin.layer, file: file}
	}
	return nil
}

// followFiles replaces the two database URLs with ones that have their password, and that go back to their files for
// each new connection.
func (c *Config) followFiles(values map[string]given) error {
	main, direct := sourceOf(c.DB, values["db"]), sourceOf(c.Client.Schema.URL, values["schema.url"])
	password := values["db_password"]
	if main.PasswordFile = password.file; password.file == "" {
		main.Password = c.dbPassword
	}
	c.DB = main.Encode()
	mainURL, err := database.ParseURL(c.DB)
	if err != nil {
		return fmt.Errorf("%s: %w", password.origin, err) // The URL has passed by itself.
	}
	if directURL, err := database.ParseURL(c.Client.Schema.URL); err == nil && mainURL.SharesPassword(directURL) {
		direct.Password, direct.PasswordFile = main.Password, main.PasswordFile
	}
	c.Client.Schema.URL = direct.Encode()
	return nil
}

func sourceOf(url string, from given) database.Source {
	if from.file != "" {
		return database.Source{URLFile: from.file}
	}
	return database.Source{URL: url}
}

// databaseVariable matches what other programs call db and db_file. Kubernetes sets no such name for a service.
var databaseVariable = regexp.MustCompile(`^WAYBILL_((DB|DATABASE)(_?(URL|URI|DSN))?|DSN)(_?FILE)?$`)

// checkMisnamedDatabase keeps a database that was given under a wrong name from becoming the default SQLite file.
func checkMisnamedDatabase(unknown []Unknown) error {
	for _, u := range unknown {
		if databaseVariable.MatchString(u.Variable) {
			return fmt.Errorf("%s is not a setting, and no database is set; write WAYBILL_DB or WAYBILL_DB_FILE", u.Variable)
		}
	}
	return nil
}
