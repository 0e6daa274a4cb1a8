package cli

import (
	"fmt"
	"io"
	"os"
	"time"

	"github.com/waybillhq/waybill/internal/base/paste"
	"github.com/waybillhq/waybill/internal/base/units"
	"github.com/waybillhq/waybill/pkg/api/wire"
)

// These are the arguments and flags that several commands embed.

type nameArgument struct {
	Name string `arg:"" help:"Its name."`
}

type modeFlag struct {
	QueueMode string `name:"mode" help:"parallel, ordered or latest. It is fixed when the queue is created."`
}

type limitFlag struct {
	Limit uint16 `default:"50" help:"The most to list, or 0 for all."`
}

type overlapFlag struct {
	Overlap *wire.Duration `placeholder:"DURATION" help:"How long the present secret stays in use too. The default is 24h."`
}

type secretFlags struct {
	Secret     string `xor:"secret" help:"The secret. Other users of this machine can see it here."`
	SecretFile string `xor:"secret" placeholder:"FILE" help:"Read the secret from a file, or from standard input for -."`
}

// AfterApply reads the secret's file. The parser calls it.
func (f *secretFlags) AfterApply() (err error) {
	if f.SecretFile == "" {
		return nil
	}
	if f.Secret, err = readText(f.SecretFile, 4*units.KiB); err != nil {
		return fmt.Errorf("--secret-file: %w", err)
	}
	return nil
}

// readText reads a short text from a file, or from standard input for "-", and trims it.
func readText(name string, limit int64) (string, error) {
	if name == "-" {
		return paste.Read(os.Stdin, limit)
	}
	return paste.ReadFile(name, limit)
}

// readInput reads a file, or standard input for "-".
func readInput(name string, limit int64) (text []byte, err error) {
	file := os.Stdin
	if name != "-" {
		if file, err = os.Open(name); err != nil { //nolint:gosec // The operator chose the path.
			return nil, err
		}
		defer file.Close()
	}
	text, err = io.ReadAll(io.LimitReader(file, limit+1))
	if int64(len(text)) > limit {
		return nil, fmt.Errorf("%s is over the limit of %s", file.Name(), units.Size(limit))
	}
	return text, err
}

// moment is a flag that takes a time, a date or how long ago.
type moment struct {
	time  time.Time
	given bool
}

func (m *moment) UnmarshalText(text []byte) error {
	at, err := units.ParseMoment(string(text), time.Now())
	*m = moment{time: at, given: true}
	return err
}

type rangeFlags struct {
	Since moment `placeholder:"TIME" help:"From this time, like 2026-01-31T12:00:00Z, or this long ago, like 2h."`
	Until moment `placeholder:"TIME" help:"And before this one."`
}
