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

	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/secret"
)

// LoadSecretKey is for a command that works on a SQLite file beside which serve has generated the key. If there is none it
// does nothing: a command that needs the key then says so.
func (c *Config) LoadSecretKey() error {
	db, err := database.ParseURL(c.DB)
	if err != nil || db.Dialect != database.SQLite || c.Client.SecretKey != "" {
		return err
	}
	text, err := os.ReadFile(credentialFile(db, "secret_key"))
	if c.Client.SecretKey = strings.TrimSpace(string(text)); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func credentialFile(db database.URL, setting string) string {
	return db.Path + "." + Setting{Path: setting}.Flag()
}

// EnsureCredentials fills in an admin token and a secret key that were not given, from files beside a SQLite database.
// Replicas on a shared server must all have the same two, so there they have to be given.
func (c *Config) EnsureCredentials(log *slog.Logger) error {
	db, err := database.ParseURL(c.DB)
	if err != nil {
		return err
	}
	var missing []string
	for _, credential := range []struct {
		path     string
		value    *string
		generate func() string
		check    func(string) error
	}{
		{"admin_token", &c.API.AdminToken, rand.Text, checkToken},
		{"secret_key", &c.Client.SecretKey, secret.GenerateKey, checkKey},
	} {
		if *credential.value != "" {
			continue
		}
		if db.Dialect != database.SQLite {
			missing = append(missing, variableOf(credential.path))
			continue
		}
		file := credentialFile(db, credential.path)
		if *credential.value, err = readOrCreate(file, credential.generate); err == nil {
			err = credential.check(*credential.value)
		}
		if err != nil {
			return fmt.Errorf("%s is not set, and the file %s cannot be used instead: %w", variableOf(credential.path), file, err)
		}
		log.Info("using a generated credential", "setting", credential.path, "file", file)
	}
	if len(missing) > 0 {
		return fmt.Errorf("%s must be set when the database is not SQLite; make a value with: openssl rand -base64 32", strings.Join(missing, " and "))
	}
	return nil
}

func readOrCreate(file string, generate func() string) (string, error) {
	if _, err := os.Stat(file); errors.Is(err, fs.ErrNotExist) {
		if err := create(file, generate()+"\n"); err != nil {
			return "", err
		}
	}
	text, err := os.ReadFile(file) //nolint:gosec // The operator chose the path.
	value := strings.TrimSpace(string(text))
	if err == nil && value == "" {
		err = errors.New("it is empty")
	}
	return value, err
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
