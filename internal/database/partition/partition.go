// Package partition has the arithmetic of a sharded Vitess keyspace: which partition a key belongs to, what its tables
// are called, and which ids are its own. All of that is part of the stored format.
package partition

import (
	"cmp"
	"fmt"
	"math/bits"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"
)

// Count is how many partitions a keyspace has. They divide the first byte of Vitess's keyspace ids evenly.
type Count int

// CountRow is the name under which each partition has the Count in its waybill_meta.
const CountRow = "partitions"

// Most is the largest Count.
const Most = 256

// Check returns why a keyspace cannot have so many partitions, if it cannot.
func (n Count) Check() error {
	if n < 1 || n > Most || bits.OnesCount(uint(n)) != 1 {
		return fmt.Errorf("the number of partitions is %d; it must be a power of two, up to %d", n, Most)
	}
	return nil
}

// Width is how many values of a keyspace id's first byte each partition has.
func (n Count) Width() int {
	return Most / int(n)
}

// Of returns the partition in whose range Vitess's xxhash vindex puts a key.
func (n Count) Of(key string) Number {
	firstByte := xxhash.Sum64String(key) % Most // The vindex writes the lowest byte first.
	return Number(int(firstByte) / n.Width())
}

// OfEvent returns the home of an outbox event, or of one of a source that is spread. One with no label can be anywhere.
func (n Count) OfEvent(tenant, subject, key string, otherwise Number) Number {
	if label := cmp.Or(tenant, subject, key); label != "" {
		return n.Of(label)
	}
	return otherwise
}

// KeyspaceID is the lowest in a partition's range, in hex. Every row of the partition has it.
func (n Count) KeyspaceID(p Number) string {
	return fmt.Sprintf("%02x", int(p)*n.Width())
}

// Target is the name of the database that aims a session at whichever shard has a partition.
func (n Count) Target(keyspace string, p Number) string {
	return keyspace + "[" + n.KeyspaceID(p) + "]"
}

// CheckShards takes the names of a keyspace's shards, such as "40-80". If one began inside a partition's range, nobody
// would collect the events that are staged there.
func (n Count) CheckShards(shards []string) error {
	if err := n.Check(); err != nil {
		return err
	}
	for _, shard := range shards {
		if _, isAligned := n.FirstOn(shard); !isAligned {
			return fmt.Errorf("the shard %s begins inside one of the %d partitions; each shard must begin at a multiple of %02x",
				shard, n, n.Width())
		}
	}
	return nil
}

// FirstOn returns the partition in whose range a shard begins, and whether the two begin together.
func (n Count) FirstOn(shard string) (_ Number, isAligned bool) {
	start, _, _ := strings.Cut(shard, "-")
	firstByte, err := strconv.ParseUint((start + "00")[:2], 16, 8)
	isAligned = err == nil && int(firstByte)%n.Width() == 0 && len(strings.TrimRight(start, "0")) <= 2
	return Number(int(firstByte) / n.Width()), isAligned
}

// Number is one partition's, from 0.
type Number int

// First is the partition that has the originals of the common settings.
const First Number = 0

// idBits leaves the largest id below 2^53, which JSON's numbers hold exactly.
const idBits = 45

// Base is where a partition's delivery ids and positions count from.
func (p Number) Base() int64 {
	return int64(p) << idBits
}

// OfID returns the partition that has given out a delivery's id or a position, if that is one of the n.
func (n Count) OfID(id int64) (_ Number, exists bool) {
	return Number(id >> idBits), id >= 0 && id>>idBits < int64(n)
}

const (
	prefix = "waybill_"

	// Outbox is what a partition's statements call the keyspace's one waybill_outbox, since they have an outbox of their own.
	Outbox = "keyspace_outbox"
)

// Prefix is what a partition's tables have in place of waybill_.
func (p Number) Prefix() string {
	return fmt.Sprintf("%sp%d_", prefix, p)
}

// Renamer turns one of Waybill's statements, or a table's name, into a partition's.
func (p Number) Renamer() *strings.Replacer {
	return strings.NewReplacer(prefix, p.Prefix(), Outbox, prefix+"outbox")
}
