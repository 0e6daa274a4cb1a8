package storage

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/waybillhq/waybill/internal/base/check"
	"github.com/waybillhq/waybill/internal/base/slicex"
)

// With an archive, a batch of the reaper's takes two transactions. The first locks what is due, makes a file of it, and
// records that file with digests of whose data it holds. The file is then stored, with no lock held. The second deletes
// only rows that are in the file. An erasure waits for the first, so it either changes the rows before or finds the record.

// Archive keeps what the reaper removes. Package archive has one for a folder and one for S3.
type Archive interface {
	// Put stores a file, and returns nil only once that is durable. A name has slashes, and is never used twice.
	Put(ctx context.Context, name string, content []byte) error
	// Location says where a name is, for people.
	Location(name string) string
}

const (
	putTimeout = 2 * time.Minute
	// archiveProbe is the one name that is put again and again. The file is empty.
	archiveProbe = "probe"
)

// archivedSweeps are those that remove records. The others, such as that of erasures, go on while the archive is down.
var archivedSweeps = []string{"audit", "attempts", "deliveries", "dead_letters", "events", "history"}

var archiveSwitch = dbSwitch{name: "archiving", counter: "archive_required"}

// RequireArchive says whether the reaper of a process that has no archive must leave what is due alone. That comes on by
// itself with the first pass of a reaper that has one. Turn it off to stop archiving.
func (s *Store) RequireArchive(ctx context.Context, on bool) error {
	return s.setSwitch(ctx, archiveSwitch, on)
}

// archiving is one batch of a sweep, through both of its transactions.
type archiving struct {
	name    string
	content []byte
	// holds has the ids of the rows that are in the file.
	holds    map[int64]bool
	isStored bool
}

// onceArchived returns those of some locked rows that may be deleted now. In a batch's first transaction that is none,
// and it makes the file of the records that load returns.
func (t *tx) onceArchived(kind string, ids []int64, load func(ids []int64) ([]archived, error)) ([]int64, error) {
	a := t.archiving
	switch {
	case len(ids) == 0:
		return nil, nil
	case a == nil:
		return ids, t.checkNoArchiveRequired()
	case a.isStored:
		return slicex.Filter(ids, func(id int64) bool { return a.holds[id] }), nil
	}
	records, err := load(ids)
	if err != nil {
		return nil, err
	}
	a.holds = setOf(ids)
	a.name = fmt.Sprintf("%s/%s-%s.jsonl.gz", kind, timeAt(t.now).Format("2006/01/02/150405"), rand.Text()[:10])
	if a.content, err = encodeArchive(records); err != nil {
		return nil, err
	}
	location := check.Clean(t.store.archive.Location(a.name), maxLocation)
	return nil, t.InsertArchive(t.ctx, location, digestsOf(records), t.now)
}

func (t *tx) checkNoArchiveRequired() error {
	required, err := t.counter(archiveSwitch.counter)
	if err == nil && required == 1 {
		return errorf(ErrConflict, "this database's rows are archived before they are removed, and this process has no "+
			"archive; set archive.url as in the others or, to stop archiving, to none")
	}
	return err
}

const maxLocation = 2048

// archivedBatch is Sweep.Batch with an archive.
func (s Sweep) archivedBatch(ctx context.Context) (Swept, error) {
	if err := s.store.RequireArchive(ctx, true); err != nil { // A process with no archive may be the first to find a row due.
		return Swept{}, err
	}
	if s.store.archiveIsDown.Load() { // Each try would otherwise record one more file that is not there.
		if err := s.store.putInArchive(ctx, archiveProbe, nil); err != nil {
			return Swept{}, err
		}
	}
	a := &archiving{}
	first, err := s.transaction(ctx, a)
	if err != nil || a.content == nil {
		return first, err
	}
	if err := s.store.putInArchive(ctx, a.name, a.content); err != nil {
		return Swept{}, errors.Join(err, s.Resign(ctx))
	}
	a.content, a.isStored = nil, true
	second, err := s.transaction(ctx, a)
	second.More = err == nil && (first.More || second.More) // The first may have made room for rows that are not in the file.
	return second, err
}

func (s *Store) putInArchive(ctx context.Context, name string, content []byte) error {
	ctx, cancel := context.WithTimeout(ctx, putTimeout)
	defer cancel()
	err := s.archive.Put(ctx, name, content)
	if s.archiveIsDown.Store(err != nil); err != nil {
		return fmt.Errorf("nothing was removed, because %s cannot be written: %w", s.archive.Location(name), err)
	}
	return nil
}

// digest stands for a tenant, a subject or an event in the record of a file. It is part of the stored format.
type digest [8]byte

func digestOf(parts ...string) digest {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	return digest(sum[:])
}

func tenantDigest(tenant string) digest           { return digestOf("tenant", tenant) }
func subjectDigest(tenant, subject string) digest { return digestOf("subject", tenant, subject) }
func eventDigest(id EventID) digest               { return digestOf("event", id.String()) }

func digestsOf(records []archived) []byte {
	all := map[digest]bool{}
	for _, r := range records {
		if r.whose.Tenant != "" {
			all[tenantDigest(r.whose.Tenant)] = true
		}
		if r.whose.Subject != "" {
			all[subjectDigest(r.whose.Tenant, r.whose.Subject)] = true
		}
		if r.whose.PublicID != nil && r.whose.ErasedAt == nil {
			all[eventDigest(EventID(r.whose.PublicID))] = true
		}
	}
	column := []byte{}
	for d := range all {
		column = append(column, d[:]...)
	}
	return column
}

func (d digest) isIn(column []byte) bool {
	for one := range slices.Chunk(column, len(d)) {
		if bytes.Equal(one, d[:]) {
			return true
		}
	}
	return false
}

// archiveExpiry is the age at which the records of files are removed. The files themselves never are.
type archiveExpiry struct {
	age time.Duration
}

func (e archiveExpiry) sweep(t *tx) (Swept, error) {
	return t.deleteUpTo(t.after(-e.age), t.OldArchives, t.DeleteOldArchives)
}

func (e archiveExpiry) count(t *tx) (int64, error) {
	return t.CountOldArchives(t.ctx, t.after(-e.age))
}
