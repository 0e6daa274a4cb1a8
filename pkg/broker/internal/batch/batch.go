package batch

import (
	"context"
	"slices"
	"sync"

	"github.com/waybillhq/waybill/pkg/broker"
)

// Entry is one message of a batch.
type Entry struct {
	broker.Message

	batch  *batch
	result chan error

	// The batch's mutex guards these.
	answered, left bool
}

// batch is messages that go to the broker together.
type batch struct {
	// sealed is closed once the batch takes no more messages, and done once it has been sent or abandoned.
	sealed, done chan struct{}

	// abandon ends the context under which the batch is sent.
	abandon context.CancelFunc

	mu       sync.Mutex
	entries  []*Entry
	bytes    int
	isSealed bool
	isSent   bool

	// waiting counts the callers that have neither been answered nor left. owed counts the answers that are yet to come,
	// also for those that have left since the batch was sent.
	waiting, owed int
}

// add returns nil if the batch has no room. An empty batch has room for a message of any size.
func (b *batch) add(message broker.Message, size int, limits Limits) *Entry {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.isSealed || len(b.entries) > 0 && b.bytes+size > limits.Bytes {
		return nil
	}
	entry := &Entry{Message: message, batch: b, result: make(chan error, 1)}
	b.entries = append(b.entries, entry)
	b.bytes += size
	b.waiting++
	b.owed++
	if len(b.entries) >= limits.Messages || b.bytes >= limits.Bytes {
		b.seal()
	}
	return entry
}

// seal needs the mutex.
func (b *batch) seal() {
	if !b.isSealed {
		b.isSealed = true
		close(b.sealed)
	}
}

// take seals the batch, and returns the entries whose callers still wait.
func (b *batch) take() []*Entry {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.seal()
	if !b.isSent {
		b.entries = slices.DeleteFunc(b.entries, func(e *Entry) bool { return e.left })
		b.isSent, b.owed = true, len(b.entries)
	}
	return b.entries
}

// abandonIfDeserted needs the mutex.
func (b *batch) abandonIfDeserted() {
	if b.waiting == 0 && b.owed > 0 {
		b.seal()
		b.abandon()
	}
}

// Answer ends the entry's Publish with err. Only the first answer counts.
func (e *Entry) Answer(err error) {
	b := e.batch
	b.mu.Lock()
	defer b.mu.Unlock()
	if e.answered {
		return
	}
	e.answered = true
	b.owed--
	if !e.left {
		e.result <- err
		b.waiting--
		b.abandonIfDeserted()
	}
}

// await returns the entry's answer, or leaves the batch when ctx ends.
func (e *Entry) await(ctx context.Context) error {
	select {
	case err := <-e.result:
		return err
	case <-ctx.Done():
	}
	b := e.batch
	b.mu.Lock()
	defer b.mu.Unlock()
	if e.answered {
		return <-e.result
	}
	e.left = true
	b.waiting--
	b.abandonIfDeserted()
	return context.Cause(ctx)
}

// hadCompany reports whether an entry that has been answered was sent with others.
func (e *Entry) hadCompany() bool {
	return len(e.batch.take()) > 1
}

// Collective marks an answer that one message may have earned for its whole batch. Each that gets it goes again alone.
func Collective(err error) error {
	return collectiveError{err}
}

type collectiveError struct{ error }

func (e collectiveError) Unwrap() error {
	return e.error
}
