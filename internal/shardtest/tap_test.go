//go:build unix

package shardtest

import (
	"errors"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/waybillhq/waybill/internal/database/partition"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
)

// tap is between a client and the vtgate. It fails every test in which a session names a table of a partition at which it is not
// aimed. Since an aimed session reaches one shard, so then does each of Waybill's transactions.
//
// It can also cut the sessions of some partitions. The fault suite kills a real tablet.
type tap struct {
	*dbtest.Link
	t *testing.T

	mu         sync.Mutex
	isWatching bool
	down       []partition.Number
}

func newTap(t *testing.T) *tap {
	tap := &tap{t: t}
	target := must(url.Parse(cluster.URL(keyspace)))(t)
	tap.Link = dbtest.NewLink(t, *target, func(client net.Conn) net.Conn { return &session{Conn: client, tap: tap, aimedAt: unaimed} })
	return tap
}

// watch follows the start, which looks at the tables of all partitions.
func (tap *tap) watch() {
	tap.mu.Lock()
	defer tap.mu.Unlock()
	tap.isWatching = true
}

// cut takes the partitions down, and brings any others back.
func (tap *tap) cut(down ...partition.Number) {
	tap.mu.Lock()
	defer tap.mu.Unlock()
	tap.down = down
}

// unaimed stands for the partition of a session that has none.
const unaimed partition.Number = -1

type session struct {
	net.Conn
	tap     *tap
	aimedAt partition.Number
}

var (
	handshake      = regexp.MustCompile(keyspace + `\[([0-9a-f]{2})\]\x00`)
	partitionTable = regexp.MustCompile(`waybill_p(\d+)_`)
)

func (s *session) Read(buffer []byte) (int, error) {
	n, err := s.Conn.Read(buffer)
	if found := handshake.FindSubmatch(buffer[:n]); found != nil && s.aimedAt == unaimed {
		firstByte, _ := strconv.ParseInt(string(found[1]), 16, 0) // The pattern admits only hex.
		s.aimedAt = partition.Number(int(firstByte) / partitions.Width())
	}
	s.tap.mu.Lock()
	defer s.tap.mu.Unlock()
	if slices.Contains(s.tap.down, s.aimedAt) {
		return 0, errors.Join(net.ErrClosed, s.Close())
	}
	for _, named := range partitionTable.FindAllSubmatch(buffer[:n], -1) {
		if s.tap.isWatching {
			assert.Equal(s.tap.t, strconv.Itoa(int(s.aimedAt)), string(named[1]), "the session's partition, in %.300q", buffer[:n])
		}
	}
	return n, err
}
