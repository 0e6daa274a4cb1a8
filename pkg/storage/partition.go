package storage

import (
	"context"
	"slices"
	"sync/atomic"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/sync/singleflight"

	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/database/partition"
	"github.com/waybillhq/waybill/pkg/storage/internal/wakeup"
)

// On a sharded keyspace, each partition is a store like any other. The store that New returns has no tables of its own. The
// first line of each of its methods picks a partition, or leaves the call to [sharded], which gathers from several.
// docs/architecture.md has the design.

// keyspace is what the store of a whole sharded keyspace has besides.
type keyspace struct {
	count      partition.Count
	partitions []*shared
	places     places

	// narrowings are by queue.
	narrowings *lru.Cache[string, narrowing]
}

func newKeyspace(count partition.Count) *keyspace {
	narrowings, _ := lru.New[string, narrowing](maxPlaces) // It fails only for a size below 1.
	return &keyspace{count: count, places: newPlaces(), narrowings: narrowings}
}

// member is what the store of a partition has besides.
type member struct {
	*database.Partition
	whole  *shared
	reach  reach
	stalls stalls

	// copied is the last change to the common settings that it is known to have.
	copied atomic.Int64

	// parcels is notified when this process has made one.
	parcels wakeup.Signal

	// In a program that does not call Run, forwarding sends them on, and forwarded is when a call last had it do so.
	forwarding singleflight.Group
	forwarded  wakeup.Moment
}

// sharded has the calls that concern several partitions, under the names that they have in [Store].
type sharded struct {
	store *Store
}

// addPartitions makes a store that of a sharded keyspace.
func (s *Store) addPartitions(config Config) {
	s.keyspace = newKeyspace(config.Partitions[0].Partition.Of)
	for _, db := range config.Partitions {
		own := config
		own.DB, own.Partitions, own.Logger = db, nil, config.Logger.With("partition", int(db.Partition.Number))
		p, _ := New(own)
		p.member = &member{Partition: db.Partition, whole: s.shared, stalls: newStalls(), parcels: make(wakeup.Signal, 1)}
		p.activity.Meter = s.activity.Meter
		s.keyspace.partitions = append(s.keyspace.partitions, p.shared)
	}
}

// Partitions returns the upkeep of each, whose background jobs run side by side. A single database is its own only one.
func (u Upkeep) Partitions() []Upkeep {
	return slicex.Map(u.store.all(), func(p *Store) Upkeep { return Upkeep{p} })
}

// Tables is what the names of its tables begin with.
func (u Upkeep) Tables() string {
	if u.store.member == nil {
		return "waybill_"
	}
	return u.store.member.Prefix()
}

func (s *Store) isSharded() bool {
	return s.keyspace != nil
}

// in returns a partition with the store's view.
func (s *Store) in(p partition.Number) *Store {
	return &Store{shared: s.keyspace.partitions[p], view: s.view, key: s.key}
}

func (s *Store) all() []*Store {
	if !s.isSharded() {
		return []*Store{s}
	}
	all := make([]*Store, s.keyspace.count)
	for p := range all {
		all[p] = s.in(partition.Number(p))
	}
	return all
}

// first is where the common settings are changed. Like the others that pick a partition, it leaves any other store as it is.
func (s *Store) first() *Store {
	if !s.isSharded() {
		return s
	}
	return s.in(partition.First)
}

// number is 0 for a single database.
func (s *Store) number() partition.Number {
	if s.member == nil {
		return partition.First
	}
	return s.member.Number
}

// whole returns a partition's keyspace, with no view.
func (s *Store) whole() *Store {
	return &Store{shared: s.member.whole}
}

// begin makes a new partition's positions and delivery ids count from its base.
func (s *Store) begin(ctx context.Context) error {
	base := s.number().Base()
	head, err := result(ctx, s.read, func(t *tx) (int64, error) { return t.counter(logHead) })
	if err != nil || head >= base {
		return err
	}
	return s.write(ctx, func(t *tx) error {
		if head, err := t.lockCounter(logHead); err != nil || head >= base {
			return err
		}
		if err := t.EnsureCounter(t.ctx, lowWaterMark); err != nil {
			return err
		}
		for _, counter := range []string{logHead, lowWaterMark} {
			if err := t.SetCounter(t.ctx, base, counter); err != nil {
				return err
			}
		}
		return t.conn.Partition.InsertAnchor(t.ctx, base)
	})
}

// anchorAt leaves a row at the highest id of the deliveries that have been removed. A reshard restarts AUTO_INCREMENT after
// the highest row that it copies, so without that row an id could be given out again, or in another partition's range.
func (t *tx) anchorAt(removed []int64) error {
	if t.store.member == nil {
		return nil
	}
	anchors, err := t.conn.Partition.LockAnchor(t.ctx)
	highest := slices.Max(removed)
	if err != nil || slices.ContainsFunc(anchors, func(id int64) bool { return id > highest }) {
		return err
	}
	if err := t.DeleteDeliveries(t.ctx, anchors); err != nil {
		return err
	}
	return t.conn.Partition.InsertAnchor(t.ctx, highest)
}
