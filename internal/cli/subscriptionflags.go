package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/waybillhq/waybill/internal/base/paste"
	"github.com/waybillhq/waybill/internal/event/staged"
	"github.com/waybillhq/waybill/internal/sender/endpoint"
	"github.com/waybillhq/waybill/pkg/api/wire"
)

// shapeFlags say which events a subscription takes, and what it makes of them.
type shapeFlags struct {
	EventTypes      []string   `placeholder:"TYPE" help:"Types, or prefixes like invoice.*. The default is all."`
	Sources         *[]string  `placeholder:"NAME" help:"Take the webhooks of these sources, in place of outbox events."`
	Filter          *string    `placeholder:"CEL" help:"Take only the events for which this is true, like 'event.payload.amount > 1000'."`
	TransformBody   *string    `placeholder:"CEL" help:"Send this value as JSON, in place of the payload."`
	TransformHeader headerFlag `placeholder:"NAME=CEL" help:"A header whose value this gives. Repeat it for more."`
	Format          string     `help:"raw, envelope, cloudevents-structured or cloudevents-binary."`
}

// transform returns a transformation with the parts that the flags give replaced.
func (f shapeFlags) transform(t wire.Transform) wire.Transform {
	if f.TransformBody != nil {
		t.Body = *f.TransformBody
	}
	if len(f.TransformHeader) > 0 {
		t.Headers = f.TransformHeader
	}
	return t
}

type subscriptionFlags struct {
	shapeFlags
	Header      headerFlag `placeholder:"NAME=VALUE" help:"A header for every request, or 'NAME: VALUE'. Repeat it for more."`
	Description *string    `placeholder:"TEXT" help:"A note of what it is for."`
	Metadata    headerFlag `placeholder:"NAME=VALUE" help:"Another note. Repeat it for more."`
	credentialFlags
	wire.QueueOptions
	Signature wire.Signature `embed:"" prefix:"signature-" group:"Signature"`
}

type credentialFlags struct {
	Credential     headerFlag `placeholder:"NAME=VALUE" help:"For a broker, OAuth2 or TLS. Repeat it for more. Other users of this machine can see it here."`
	CredentialFile headerFlag `placeholder:"NAME=FILE" help:"Read one from a file, like tls_key=client.key."`
}

// readFiles returns the credentials with those of the files.
func (f credentialFlags) readFiles() (map[string]string, error) {
	all := map[string]string{}
	maps.Copy(all, f.Credential)
	for name, file := range f.CredentialFile {
		if _, isGiven := all[name]; isGiven {
			return nil, fmt.Errorf("the credential %.40q is given twice", name)
		}
		value, err := paste.ReadFile(file, endpoint.MaxCredentials)
		if err != nil {
			return nil, fmt.Errorf("--credential-file: %w", err)
		}
		all[name] = value
	}
	return all, nil
}

// sampleFlags choose the event of a test or a preview.
type sampleFlags struct {
	Type    string `help:"The type of an event to make up. The default is waybill.test."`
	Payload string `placeholder:"JSON" help:"Its payload, or @FILE, or @- for standard input."`
	Event   string `placeholder:"ID" help:"A stored event instead."`
}

func (f sampleFlags) read() (_ wire.TestEvent, err error) {
	sample := wire.TestEvent{Type: f.Type, Event: f.Event}
	if f.Payload == "" {
		return sample, nil
	}
	text := f.Payload
	if file, isFile := strings.CutPrefix(text, "@"); isFile {
		raw, err := readInput(file, staged.DefaultMaxPayload)
		if err != nil {
			return sample, fmt.Errorf("--payload: %w", err)
		}
		if text, err = paste.Text(strings.NewReader(string(raw)), staged.DefaultMaxPayload); err != nil {
			return sample, fmt.Errorf("--payload: %w", err)
		}
	}
	if sample.Payload = json.RawMessage(paste.Trim(text)); !json.Valid(sample.Payload) {
		return sample, errors.New("--payload is not JSON; to read a file, write @ before its name")
	}
	return sample, nil
}
