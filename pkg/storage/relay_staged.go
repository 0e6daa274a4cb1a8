package storage

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/waybillhq/waybill/internal/event/staged"
	"github.com/waybillhq/waybill/internal/event/typeschema"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

// readStaged applies the SQL contract to a staged row: it fills in the defaults, or says what is wrong.
func readStaged(row driver.Staged, maxPayload int64) (_ driver.Event, err error) {
	e := staged.Event{
		Type: row.Type, Payload: []byte("{}"), Tenant: valueOf(row.Tenant), Subject: valueOf(row.Subject),
		Key: valueOf(row.IdempotencyKey), Source: valueOf(row.Source), Actor: valueOf(row.Actor),
		ContentType: valueOf(row.ContentType),
	}
	switch {
	case row.HasBytes && row.Payload != nil:
		return driver.Event{}, errors.New("it has both payload and payload_bytes")
	case row.HasBytes:
		e.Payload = append([]byte{}, row.PayloadBytes...)
	case row.Payload != nil:
		e.Payload = []byte(*row.Payload)
	}
	if metadata := valueOf(row.Metadata); metadata != "" && metadata != "null" {
		e.Metadata = json.RawMessage(metadata)
	}
	if e.OccurredAt, err = timeOfOccurrence(row); err != nil {
		return driver.Event{}, err
	}
	e = e.MendTracked()
	if err := e.Check(maxPayload); err != nil {
		return driver.Event{}, err
	}
	if len(row.PublicID) == 0 {
		id := e.NewID()
		row.PublicID = id[:]
	} else if len(row.PublicID) != len(EventID{}) {
		return driver.Event{}, errors.New("its public_id is not 16 bytes; leave that column out")
	}
	return driver.Event{
		PublicID: row.PublicID, Type: e.Type, Tenant: e.Tenant, Subject: e.Subject, Source: e.Source, Actor: e.Actor,
		IdempotencyKey: e.Key, ContentType: cmp.Or(e.ContentType, contentTypeOf(e.Payload, row.HasBytes)),
		OccurredAt: timeColumn(e.OccurredAt), Metadata: e.Metadata, Payload: e.Payload,
	}, nil
}

func contentTypeOf(payload []byte, binary bool) string {
	switch isText := utf8.Valid(payload); {
	case len(payload) == 0:
		return ""
	case isText && json.Valid(payload):
		return "application/json"
	case isText && !binary:
		return "text/plain; charset=utf-8"
	}
	return "application/octet-stream"
}

var (
	unixSeconds = regexp.MustCompile(`^-?\d{1,12}(\.\d+)?$`)

	// isoTime takes a date, a time and an offset from the ways in which drivers write a time to SQLite.
	isoTime = regexp.MustCompile(
		`^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d:\d\d(?:\.\d+)?) ?(?:Z|([+-]\d\d):?(\d\d))?(?: \S+)*)?$`)
)

// timeOfOccurrence reads seconds since 1970, which is what MySQL and PostgreSQL give, or what SQLite was given.
func timeOfOccurrence(row driver.Staged) (at time.Time, err error) {
	parseMicros := func(digits string) (time.Time, error) {
		micros, err := strconv.ParseInt(digits, 10, 64)
		return time.UnixMicro(micros), err
	}
	text := cmp.Or(row.OccurredMicros, row.OccurredAt)
	switch iso := isoTime.FindStringSubmatch(text); {
	case text == "":
	case row.OccurredMicros != "":
		at, err = parseMicros(text)
	case unixSeconds.MatchString(text):
		whole, fraction, _ := strings.Cut(text, ".")
		at, err = parseMicros(whole + (fraction + "000000")[:6])
	case iso != nil:
		offset := cmp.Or(iso[3], "+00") + ":" + cmp.Or(iso[4], "00")
		at, err = time.Parse(time.RFC3339Nano, iso[1]+"T"+cmp.Or(iso[2], "00:00:00")+offset)
	default:
		err = strconv.ErrSyntax
	}
	if err != nil {
		return at, fmt.Errorf("its time of occurrence %.60q is not a time like 2026-01-31T12:00:00Z", text)
	}
	return at, nil
}

// Rejected is a staged row that the relay set aside. The row itself is in the table waybill_rejected.
type Rejected struct {
	ID         int64
	Reason     string
	RejectedAt time.Time
}

// ListRejected lists the rows that were set aside, oldest first.
func (s *Store) ListRejected(ctx context.Context, options PageOptions) (Page[Rejected], error) {
	if s.isSharded() {
		return sharded{s}.ListRejected(ctx, options)
	}
	limit, after, err := options.numbered()
	if err := cmp.Or(s.checkUnconfined(), err); err != nil {
		return Page[Rejected]{}, err
	}
	s.relayCommitted(ctx)
	rows, err := result(ctx, s.read, func(t *tx) ([]driver.Rejected, error) {
		return t.ListRejected(t.ctx, after, limit+1)
	})
	page := cutNumberedPage(rows, limit, func(row driver.Rejected) int64 { return row.ID })
	return mapPage(page, func(row driver.Rejected) Rejected {
		if !s.seesContent() {
			row.Reason = typeschema.WithoutValues(row.Reason)
		}
		return Rejected{ID: s.number().Base() + row.ID, Reason: row.Reason, RejectedAt: timeAt(row.RejectedAt)}
	}), err
}

// DeleteRejected removes a row that was set aside. Only an erasure does so too.
func (s *Store) DeleteRejected(ctx context.Context, id int64) error {
	s = s.homeOfID(id)
	if err := s.checkUnconfined(); err != nil {
		return err
	}
	return s.write(ctx, func(t *tx) error {
		deleted, err := t.DeleteRejected(t.ctx, id-s.number().Base())
		if err == nil && deleted == 0 {
			err = errorf(ErrNotFound, "there is no rejected row %d", id)
		}
		if err != nil {
			return err
		}
		return t.audit(act{action: "rejected.delete", target: strconv.FormatInt(id, 10)})
	})
}
