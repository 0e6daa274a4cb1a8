package config

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"

	"github.com/waybillhq/waybill/internal/base/paste"
	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/secret"
)

// LoadSecretKey reads the key that serve generated beside a SQLite file, unless a key was given. A missing file is not
// an error, because only some commands need the key, and those say so themselves.
func (c *Config) LoadSecretKey() error {
	db, err := database.ParseURL(c.DB)
	if err != nil || db.Dialect != database.SQLite || c.Client.SecretKey != "" {
		return err
	}
	c.Client.SecretKey, err = paste.ReadFile(credentialFile(db, "secret_key"), paste.MaxFile)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// IsAdminToken reports whether token is the one that was given, or else the one that serve generated beside a SQLite file.
func (c *Config) IsAdminToken(token string) bool {
	if c.API.AdminToken != "" {
		return token == c.API.AdminToken
	}
	db, err := database.ParseURL(c.DB)
	if err != nil || db.Dialect != database.SQLite {
		return false
	}
	generated, err := paste.ReadFile(credentialFile(db, "admin_token"), paste.MaxFile)
	return err == nil && token == generated
}

func credentialFile(db database.URL, setting string) string {
	return db.Path + "." + Setting{Path: setting}.Flag()
}

// credential is a setting that serve can generate.
type credential struct {
	setting  string
	value    *string
	generate func() string
	check    func(string) error
}

// EnsureCredentials fills in an admin token and a secret key that were not given, from files beside a SQLite database.
// Replicas on a shared server must all have the same two, so there they have to be given.
func (c *Config) EnsureCredentials(log *slog.Logger) error {
	db, err := database.ParseURL(c.DB)
	if err != nil {
		return err
	}
	var missing []string
	for _, credential := range []credential{
		{setting: "admin_token", value: &c.API.AdminToken, generate: rand.Text, check: checkToken},
		{setting: "secret_key", value: &c.Client.SecretKey, generate: secret.GenerateKey, check: checkKey},
	} {
		if *credential.value != "" {
			continue
		}
		if credential.setting == "admin_token" && c.servesOnlyPortal() {
			c.API.DisableMetrics = true
			continue
		}
		variable, file := variableOf(credential.setting), credentialFile(db, credential.setting)
		if db.Dialect != database.SQLite {
			missing = append(missing, variable)
			continue
		}
		if err := credential.readOrCreate(file); err != nil {
			return fmt.Errorf("%s is not set, and the file %s cannot be used instead: %w", variable, file, err)
		}
		log.Info("using a generated credential", "setting", credential.setting, "file", file)
	}
	if len(missing) > 0 {
		return fmt.Errorf("%s must be set when the database is not SQLite; make a value with: openssl rand -base64 32",
			strings.Join(missing, " and "))
	}
	return nil
}

func (c credential) readOrCreate(file string) error {
	if _, err := os.Stat(file); errors.Is(err, fs.ErrNotExist) {
		if err := create(file, c.generate()+"\n"); err != nil {
			return err
		}
	}
	text, err := paste.ReadFile(file, paste.MaxFile)
	if err != nil {
		return err
	}
	*c.value = text
	return c.check(text)
}

// create makes the file appear whole, with mode 0600, unless another process gets there first.
func create(file, text string) error {
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(file), filepath.Base(file)+".*")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = draft.WriteString(text)
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	if err := os.Link(draft.Name(), file); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}
