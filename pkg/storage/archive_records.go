package storage

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/secret"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

// A file of the archive has one JSON object on each line, and is compressed with gzip. This is its format.

// The kinds of file, which are also their folders.
const (
	eventRecords    = "events"
	deliveryRecords = "deliveries"
	attemptRecords  = "attempts"
	auditRecords    = "audit"
)

// archived is one line. It has one member.
type archived struct {
	Event    *eventRecord    `json:"event,omitempty"`
	Delivery *deliveryRecord `json:"delivery,omitempty"`
	Attempt  *attemptRecord  `json:"attempt,omitempty"`
	Audit    *auditRecord    `json:"audit,omitempty"`

	// whose has the labels by which an erasure finds the file.
	whose driver.EventHead
}

type eventRecord struct {
	ID          string          `json:"id"`
	Position    int64           `json:"position,omitempty"`
	Type        string          `json:"type"`
	Tenant      string          `json:"tenant,omitempty"`
	Subject     string          `json:"subject,omitempty"`
	Source      string          `json:"source,omitempty"`
	Actor       string          `json:"actor,omitempty"`
	Key         string          `json:"idempotency_key,omitempty"`
	ContentType string          `json:"content_type,omitempty"`
	OccurredAt  time.Time       `json:"occurred_at,omitzero"`
	CreatedAt   time.Time       `json:"created_at"`
	ErasedAt    time.Time       `json:"erased_at,omitzero"`
	Metadata    json.RawMessage `json:"metadata,omitempty"`
	Headers     json.RawMessage `json:"headers,omitempty"`

	// A payload that is encrypted in the database stays so.
	Payload   []byte `json:"payload_base64,omitempty"`
	Encrypted []byte `json:"payload_encrypted,omitempty"`
	Size      int64  `json:"payload_size"`
}

type deliveryRecord struct {
	ID         string          `json:"id"`
	Queue      string          `json:"queue"`
	EventID    string          `json:"event_id"`
	State      string          `json:"state"`
	CreatedAt  time.Time       `json:"created_at"`
	FinishedAt time.Time       `json:"finished_at"`
	Attempts   int64           `json:"attempts"`
	AttemptLog []attemptRecord `json:"attempt_log,omitempty"`
	Result     json.RawMessage `json:"result,omitempty"`
}

type attemptRecord struct {
	DeliveryID string    `json:"delivery_id"`
	Number     int64     `json:"number"`
	Outcome    string    `json:"outcome"`
	Error      string    `json:"error,omitempty"`
	Status     int64     `json:"status,omitempty"`
	Micros     int64     `json:"duration_us,omitempty"`
	Response   []byte    `json:"response_base64,omitempty"`
	EndedAt    time.Time `json:"ended_at"`
}

type auditRecord struct {
	ID        int64     `json:"id,string"`
	Time      time.Time `json:"time"`
	Actor     string    `json:"actor"`
	ActorName string    `json:"actor_name,omitempty"`
	Via       string    `json:"via"`
	Address   string    `json:"address,omitempty"`
	Action    string    `json:"action"`
	Target    string    `json:"target,omitempty"`
	Tenant    string    `json:"tenant,omitempty"`
	Detail    string    `json:"detail,omitempty"`
}

func (t *tx) archivedEvents(ids []int64) ([]archived, error) {
	rows, err := t.GetEvents(t.ctx, ids)
	records := make([]archived, len(rows))
	for i, row := range rows {
		e := &eventRecord{
			ID: EventID(row.PublicID).String(), Position: valueOf(row.Position), Type: row.Type, Tenant: row.Tenant,
			Subject: row.Subject, Source: row.Source, Actor: row.Actor, Key: row.IdempotencyKey, ContentType: row.ContentType,
			OccurredAt: timeOrZero(row.OccurredAt), CreatedAt: timeAt(row.CreatedAt), ErasedAt: timeOrZero(row.ErasedAt),
			Metadata: row.Metadata, Headers: row.Headers, Size: payloadSize(row),
		}
		if isEncrypted(row) {
			e.Encrypted = row.Payload
		} else if e.Payload, err = originalPayload(row, nil); err != nil {
			return nil, fmt.Errorf("the payload of event %s cannot be read: %w", e.ID, err)
		}
		whose := driver.EventHead{PublicID: row.PublicID, Tenant: row.Tenant, Subject: row.Subject, ErasedAt: row.ErasedAt}
		records[i] = archived{Event: e, whose: whose}
	}
	return records, err
}

// archivedDeliveries gives each its attempts and its result, which are removed with it.
func (t *tx) archivedDeliveries(ids []int64) ([]archived, error) {
	rows, err := t.GetDeliveries(t.ctx, ids)
	if err != nil {
		return nil, err
	}
	queues, queuesErr := t.queuesByID(queueIDs(rows))
	events, eventsErr := t.eventHeadsOf(rows)
	attemptIDs, idsErr := t.AttemptsOfDeliveries(t.ctx, ids)
	reports, reportsErr := t.GetReports(t.ctx, ids)
	attempts, err := t.attemptsByID(attemptIDs)
	if err := cmp.Or(queuesErr, eventsErr, idsErr, reportsErr, err); err != nil {
		return nil, err
	}
	reportOf := slicex.ByKey(reports, func(row driver.Report) int64 { return row.DeliveryID })
	logs := map[int64][]attemptRecord{}
	for _, row := range attempts {
		logs[row.DeliveryID] = append(logs[row.DeliveryID], attemptRecordOf(row))
	}
	return slicex.Map(rows, func(row driver.Delivery) archived {
		var event EventID
		copy(event[:], events[row.EventID].PublicID)
		return archived{whose: events[row.EventID], Delivery: &deliveryRecord{
			ID: DeliveryID(row.ID).String(), Queue: queues[row.QueueID].Name, EventID: event.String(), State: row.State,
			CreatedAt: timeAt(row.CreatedAt), FinishedAt: timeAt(row.DueAt), Attempts: row.Attempts, AttemptLog: logs[row.ID],
			Result: reportOf[row.ID].Result,
		}}
	}), nil
}

func (t *tx) archivedAttempts(ids []int64) ([]archived, error) {
	rows, err := t.attemptsByID(ids)
	if err != nil || len(rows) == 0 {
		return nil, err
	}
	deliveries, err := t.GetDeliveries(t.ctx, slicex.Map(rows, func(row driver.Attempt) int64 { return row.DeliveryID }))
	if err != nil {
		return nil, err
	}
	byID := slicex.ByKey(deliveries, func(row driver.Delivery) int64 { return row.ID })
	events, err := t.eventHeadsOf(deliveries)
	return slicex.Map(rows, func(row driver.Attempt) archived {
		return archived{Attempt: new(attemptRecordOf(row)), whose: events[byID[row.DeliveryID].EventID]}
	}), err
}

// attemptsByID reads any number, and returns them in order.
func (t *tx) attemptsByID(ids []int64) (all []driver.Attempt, _ error) {
	for chunk := range slices.Chunk(ids, MaxBatch) {
		rows, err := t.GetAttempts(t.ctx, chunk)
		if err != nil {
			return nil, err
		}
		all = append(all, rows...)
	}
	slices.SortFunc(all, func(a, b driver.Attempt) int { return cmp.Compare(a.ID, b.ID) })
	return all, nil
}

func attemptRecordOf(row driver.Attempt) attemptRecord {
	return attemptRecord{
		DeliveryID: DeliveryID(row.DeliveryID).String(), Number: row.Number, Outcome: row.Outcome, Error: row.Error,
		Status: valueOf(row.Status), Micros: valueOf(row.Duration), Response: row.Response, EndedAt: timeAt(row.CreatedAt),
	}
}

func archivedAudit(row driver.Audit) archived {
	return archived{Audit: new(auditRecord(auditEntryFrom(row))), whose: driver.EventHead{Tenant: row.Tenant}}
}

func encodeArchive(records []archived) ([]byte, error) {
	var file bytes.Buffer
	compressor := gzip.NewWriter(&file)
	lines := json.NewEncoder(compressor)
	for _, record := range records {
		if err := lines.Encode(record); err != nil {
			return nil, err
		}
	}
	err := compressor.Close()
	return file.Bytes(), err
}

// ReadArchive writes the lines of one of an archive's files, with each encrypted payload decrypted by one of some secret
// keys. It needs no database.
func ReadArchive(to io.Writer, file io.Reader, secretKeys ...string) error {
	keys, err := secret.ParseRing(secretKeys)
	if err != nil {
		return err
	}
	text, err := gzip.NewReader(file)
	if err != nil {
		return errorf(ErrInvalid, "it is not a file of the archive, which ends in .jsonl.gz: %w", err)
	}
	for lines, out := json.NewDecoder(text), json.NewEncoder(to); ; {
		var record archived
		if err := lines.Decode(&record); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return errorf(ErrInvalid, "the file is damaged: %w", err)
		}
		if err := record.Event.decrypt(keys); err != nil {
			return err
		}
		if err := out.Encode(record); err != nil {
			return err
		}
	}
}

func (e *eventRecord) decrypt(keys secret.Ring) error {
	if e == nil || e.Encrypted == nil {
		return nil
	}
	id, err := ParseEventID(e.ID)
	if err == nil {
		e.Payload, err = originalPayload(driver.Event{PublicID: id[:], Payload: e.Encrypted, Size: e.Size}, keys)
	}
	if e.Encrypted = nil; err != nil {
		return fmt.Errorf("the payload of event %.40s cannot be read: %w", e.ID, err)
	}
	return nil
}
