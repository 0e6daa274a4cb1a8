package storage

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/waybillhq/waybill/internal/database/fence"
	"github.com/waybillhq/waybill/internal/event/packed"
	"github.com/waybillhq/waybill/internal/secret"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

// A payload is stored as it came, or compressed, or either of those encrypted. The event's size is that of the payload as
// it came, and neither of the other forms can have that length, so a row needs no flag.

const (
	// formRecheck is how long a process goes by the settings that it has read. Every process that the fence lets run can
	// read each form.
	formRecheck = time.Minute

	// encryption is a counter in waybill_meta. It is 0 if no payload has ever been encrypted.
	encryption                  = "payload_encryption"
	encryptionOn, encryptionOff = 1, 2
)

var (
	compressionSwitch = dbSwitch{name: "compression", counter: fence.CompressionRow}
	encryptionSwitch  = dbSwitch{name: "encryption of payloads", counter: encryption, off: encryptionOff}
)

var errNoPayloadKey = errorf(ErrInvalid,
	"this database's payloads are encrypted, so none can be stored without the key; %s", keyAdvice)

// payloadForm is the database's settings, as this process last read them.
type payloadForm struct {
	compresses, encrypts atomic.Bool
	validUntil           atomic.Pointer[time.Time]
}

// SetCompression says whether payloads of 2 KiB to 1 MiB are stored compressed from now on. A new database starts with
// that on. An upgraded one needs its fence raised first. Every process follows within a minute, and what is stored
// already stays as it is. It changes nothing that a reader or a receiver sees.
func (s *Store) SetCompression(ctx context.Context, on bool) error {
	defer s.payloadForm.validUntil.Store(nil)
	return s.setSwitch(ctx, compressionSwitch, on)
}

// SetEncryption says whether payloads are encrypted with the secret key from now on. Every process follows within a
// minute, and each that stores, relays or reads events then needs the key. [Store.Rekey] encrypts what is stored already.
func (s *Store) SetEncryption(ctx context.Context, on bool) error {
	if on && len(s.keys) == 0 {
		return errorf(ErrInvalid, "payloads cannot be encrypted without a key; %s", keyAdvice)
	}
	defer s.payloadForm.validUntil.Store(nil)
	return s.setSwitch(ctx, encryptionSwitch, on)
}

// toStoredForm changes the payloads of events whose Size has been set, as the database wants them.
func (t *tx) toStoredForm(events []driver.Event) error {
	form := &t.store.payloadForm
	if len(events) == 0 {
		return nil
	}
	if err := form.refresh(t); err != nil {
		return err
	}
	compresses, encrypts := form.compresses.Load(), form.encrypts.Load()
	if encrypts && len(t.store.keys) == 0 {
		return errNoPayloadKey
	}
	for i := range events {
		e := &events[i]
		if compresses {
			e.Payload = packed.Pack(e.Payload)
		}
		if encrypts {
			e.Payload = t.store.keys[0].SealBytes(payloadOwner(*e), e.Payload)
		}
	}
	return nil
}

func (f *payloadForm) refresh(t *tx) error {
	now := time.Now()
	if now.Before(valueOf(f.validUntil.Load())) {
		return nil
	}
	var compression, encrypted int64
	err := t.together(func() (err error) {
		compression, err = t.counter(fence.CompressionRow)
		return err
	}, func() (err error) {
		encrypted, err = t.counter(encryption)
		return err
	})
	if err == nil {
		f.compresses.Store(compression == 1)
		f.encrypts.Store(encrypted == encryptionOn)
		f.validUntil.Store(new(now.Add(formRecheck)))
	}
	return err
}

// payloadOwner binds a ciphertext to its event. It is part of the stored format.
func payloadOwner(row driver.Event) string {
	return "payload:" + EventID(row.PublicID).String()
}

func payloadSize(row driver.Event) int64 {
	return row.Size - int64(len(row.Metadata)+len(row.Headers))
}

func isEncrypted(row driver.Event) bool {
	return int64(len(row.Payload)) != payloadSize(row) && secret.IsCiphertext(row.Payload)
}

func originalPayload(row driver.Event, keys secret.Ring) ([]byte, error) {
	payload, err := decryptedPayload(row, keys)
	if err != nil {
		return nil, err
	}
	return packed.Unpack(payload, payloadSize(row))
}

func decryptedPayload(row driver.Event, keys secret.Ring) ([]byte, error) {
	switch {
	case !isEncrypted(row):
		return row.Payload, nil
	case len(keys) == 0:
		return nil, errors.New("it is encrypted; " + keyAdvice)
	}
	return keys.OpenBytes(payloadOwner(row), row.Payload)
}
