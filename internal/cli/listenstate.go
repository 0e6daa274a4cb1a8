package cli

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/waybillhq/waybill/internal/base/paste"
	"github.com/waybillhq/waybill/internal/base/units"
	"github.com/waybillhq/waybill/internal/secret/signing"
	"github.com/waybillhq/waybill/pkg/api/wire"
)

// listenState is the folder in which listen keeps what outlasts a run. It holds no payload and no token.
type listenState string

func openListenState(folder string) (listenState, error) {
	if folder == "" {
		folder = filepath.Join("waybill-data", "listen") // For a user with no home.
		if config, err := os.UserConfigDir(); err == nil {
			folder = filepath.Join(config, "waybill", "listen")
		}
	}
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return "", fmt.Errorf("listen needs a folder for its secret and position; name one with --state-dir: %w", err)
	}
	return listenState(folder), nil
}

// seedOf returns the 32 bytes from which a source's local keys are made. They are the same in every run.
func (s listenState) seedOf(source string) ([]byte, error) {
	path := filepath.Join(string(s), "seed")
	if err := createSeed(path); err != nil {
		return nil, err
	}
	seed, err := paste.ReadFile(path, units.KiB)
	if err != nil {
		return nil, fmt.Errorf("read the seed of the local secrets; remove %s to get new ones: %w", path, err)
	}
	return signing.MAC([]byte(seed), source, nil), nil
}

// createSeed links a finished file into place, so that two first runs at once end up with the same seed.
func createSeed(path string) error {
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	draft, err := writeDraft(path, []byte(rand.Text()+"\n"))
	if err != nil {
		return err
	}
	defer os.Remove(draft)
	if err := os.Link(draft, path); err != nil && !errors.Is(err, fs.ErrExist) {
		return os.Rename(draft, path) // Some file systems have no links.
	}
	return nil
}

// writeDraft writes a new file, which only this user can read, beside the path that it is meant for.
func writeDraft(path string, text []byte) (string, error) {
	file, err := os.CreateTemp(filepath.Dir(path), ".draft-")
	if err != nil {
		return "", err
	}
	_, err = file.Write(text)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return "", errors.Join(err, os.Remove(file.Name()))
	}
	return file.Name(), nil
}

// journal is a position in a file: a line for its settled time, and one for each event that has been handled since.
type journal struct {
	path string

	// file is open for appending, from the first rewrite on.
	file *os.File
}

// journalLine has no id if it is the settled time.
type journalLine struct {
	ID string    `json:"id,omitempty"`
	At time.Time `json:"at"`
}

func (l journalLine) appendTo(text []byte) []byte {
	line, _ := json.Marshal(l) // The time came from JSON, or from a flag with a year of four digits.
	return append(append(text, line...), '\n')
}

// journalOf gives each combination of server, filters and receiver a position of its own.
func (s listenState) journalOf(parts ...string) *journal {
	hash := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	return &journal{path: filepath.Join(string(s), fmt.Sprintf("position-%x.jsonl", hash[:8]))}
}

func (j *journal) read() (saved position, found bool, _ error) {
	text, err := os.ReadFile(j.path)
	if errors.Is(err, fs.ErrNotExist) {
		return position{}, false, nil
	} else if err != nil {
		return position{}, false, err
	}
	if saved, found = parseJournal(text); !found {
		return position{}, false, fmt.Errorf("the position in %s is damaged; say where to start with --since", j.path)
	}
	return saved, true, nil
}

// parseJournal passes over an event's line that a crash has cut short. That event is then sent again.
func parseJournal(text []byte) (saved position, found bool) {
	saved.handled = map[string]time.Time{}
	for encoded := range bytes.Lines(text) {
		var line struct {
			ID string
			At *time.Time
		}
		switch {
		case json.Unmarshal(encoded, &line) != nil || line.At == nil:
		case line.ID == "":
			saved.settled, found = *line.At, true
		default:
			saved.handled[line.ID] = *line.At
		}
	}
	return saved, found
}

// rewrite replaces the file at one stroke, which also drops the events from before the settled time.
func (j *journal) rewrite(p position) error {
	text := journalLine{At: p.settled}.appendTo(nil)
	for id, at := range p.handled {
		text = journalLine{ID: id, At: at}.appendTo(text)
	}
	draft, err := writeDraft(j.path, text)
	if err == nil {
		err = errors.Join(j.close(), os.Rename(draft, j.path))
	}
	if err == nil {
		j.file, err = os.OpenFile(j.path, os.O_WRONLY|os.O_APPEND, 0)
	}
	if err != nil {
		return fmt.Errorf("save the position: %w", err)
	}
	return nil
}

func (j *journal) add(event wire.Summary) error {
	if _, err := j.file.Write(journalLine{ID: event.ID, At: event.CreatedAt}.appendTo(nil)); err != nil {
		return fmt.Errorf("save the position: %w", err)
	}
	return nil
}

func (j *journal) close() error {
	file := j.file
	if j.file = nil; file == nil {
		return nil
	}
	return file.Close()
}
