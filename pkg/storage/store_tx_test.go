package storage_test

import (
	"bytes"
	"fmt"
	"net"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
)

// swapping sends the server another statement in place of the next packet that begins with some text.
type swapping struct {
	net.Conn
	next *atomic.Pointer[swap]
}

type swap struct{ beginning, statement string }

func (c swapping) Read(data []byte) (int, error) {
	const header = 5
	n, err := c.Conn.Read(data)
	if s := c.next.Load(); s != nil && bytes.HasPrefix(data[min(n, header):n], []byte(s.beginning)) && c.next.CompareAndSwap(s, nil) {
		const comQuery = 3
		return copy(data, append([]byte{byte(1 + len(s.statement)), 0, 0, 0, comQuery}, s.statement...)), nil
	}
	return n, err
}

func TestClustersErrorIsRetriedUnlessTheCommitMayHaveHappened(t *testing.T) {
	dbtest.SkipOnVitess(t, "SIGNAL")
	dbtest.On(t, []database.Dialect{database.MySQL}, func(t *testing.T, db *dbtest.DB) {
		var next atomic.Pointer[swap]
		address := db.ParsedURL(t)
		address.RawQuery = "tls=false"
		link := dbtest.NewLink(t, *address, func(client net.Conn) net.Conn { return swapping{client, &next} })
		client := fixture.Open(t, link.URL, waybill.Options{})
		for i, c := range []struct {
			at      string
			number  int
			message string
			retried bool
		}{
			{"COMMIT", 3101, "Plugin instructed the server to rollback", true},
			{"COMMIT", 3100, "replication hook before_commit", true},
			{"COMMIT", 1047, "WSREP has not yet prepared node", true},
			{"COMMIT", 1874, "not allowed when innodb_read_only", true},
			{"COMMIT", 3100, "replication hook after_commit", false},
			{"COMMIT", 1180, "Got error 6 during COMMIT", false},
			{"START TRANSACTION", 1047, "WSREP has not yet prepared node", true},
			{"START TRANSACTION", 3796, "the member is not online", true},
		} {
			signal := fmt.Sprintf("SIGNAL SQLSTATE 'HY000' SET MYSQL_ERRNO = %d, MESSAGE_TEXT = '%s'", c.number, c.message)
			next.Store(&swap{c.at, signal})
			_, err := client.CreateKey(t.Context(), waybill.KeyOptions{Name: fmt.Sprint(i), Scopes: []waybill.Scope{waybill.ScopeRead}})
			require.Nil(t, next.Load(), c)
			stored := db.Count(t, fmt.Sprintf("waybill_api_keys WHERE name = '%d'", i))
			if c.retried {
				require.NoError(t, err, c)
				require.Equal(t, 1, stored, c)
			} else {
				require.ErrorIs(t, err, waybill.ErrUnavailable, c)
				require.Zero(t, stored, c)
			}
		}
	})
}
