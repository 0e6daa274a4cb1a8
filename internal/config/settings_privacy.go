package config

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/pkg/archive"
	"github.com/waybillhq/waybill/pkg/archive/s3"
)

// noArchive is the value of archive.url that stops archiving.
const noArchive = "none"

// switches are the settings that serve stores in the database. One that is nil stays as it is there.
type switches struct {
	unlistedInternal, encryption, archive *bool
}

// privacySettings are those about what becomes of payloads.
func (c *Config) privacySettings() []Setting {
	return []Setting{
		{Path: "encrypt_payloads", set: optional(&c.switches.encryption, "false", "true"),
			Help: "true encrypts new payloads with the secret key. It is stored, and holds until serve says false."},
		{Path: "archive.url", set: verbatim(&c.archive.URL),
			Help: "A folder or s3://BUCKET/PREFIX, which gets all that the reaper removes. none stops archiving."},
		{Path: "archive.access_key", set: verbatim(&c.archive.AccessKey),
			Help: "For S3. Without it, AWS's variables are used, and then the identity of the pod or the machine."},
		{Path: "archive.secret_key", set: verbatim(&c.archive.SecretKey), Help: "Its secret."},
	}
}

func (c *Config) setArchive() (err error) {
	switch place := c.archive.URL; {
	case place == "":
		return nil
	case strings.EqualFold(place, noArchive):
	case strings.HasPrefix(place, "s3:"):
		c.Client.Archive, err = s3.Open(c.archive)
	case strings.Contains(place, "://") && !strings.HasPrefix(place, "file://"):
		err = errors.New("it must be a folder, s3://BUCKET/PREFIX or none")
	default:
		place, err = filepath.Abs(strings.TrimPrefix(strings.TrimPrefix(place, "file:"), "//"))
		c.Client.Archive = archive.Folder(place)
	}
	if c.switches.archive = new(c.Client.Archive != nil); err != nil {
		return fmt.Errorf("archive.url: %w", err)
	}
	return nil
}

// ApplySwitches stores the settings that every process must go by, as far as they are given.
func (c *Config) ApplySwitches(ctx context.Context, client *waybill.Client) error {
	for _, s := range []struct {
		path  string
		value *bool
		set   func(context.Context, bool) error
	}{
		{"catalogue.unlisted", c.switches.unlistedInternal, client.SetUnlistedInternal},
		{"encrypt_payloads", c.switches.encryption, client.SetEncryption},
		{"archive.url", c.switches.archive, client.RequireArchive},
	} {
		if s.value == nil {
			continue
		}
		if err := s.set(ctx, *s.value); err != nil {
			return fmt.Errorf("%s: %w", s.path, err)
		}
	}
	return nil
}
