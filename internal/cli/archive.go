package cli

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/waybillhq/waybill/pkg/storage"
)

type archiveCommand struct {
	Files []string `arg:"" name:"file" help:"Files that end in .jsonl.gz."`
}

func (c archiveCommand) Run(call *invocation) error {
	if err := call.LoadSecretKey(); err != nil {
		return err
	}
	keys := strings.Fields(call.Client.SecretKey + " " + strings.Join(call.Client.ExtraSecretKeys, " "))
	for _, name := range c.Files {
		file, err := os.Open(name) //nolint:gosec // The operator chose the path.
		if err != nil {
			return err
		}
		if err := errors.Join(storage.ReadArchive(call.stdout, file, keys...), file.Close()); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}
