package chaos

import (
	"bytes"
	"net"
	"regexp"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
)

// link carries all of one process's connections to the database.
type link struct {
	// hosts stand for the cluster's.
	hosts []string

	// onCommit may hold up a COMMIT, and gets the statements of its transaction.
	onCommit func(c *connection, statements string)

	mu          sync.Mutex
	connections map[*connection]bool

	// newcomers is what a new connection waits for.
	newcomers <-chan struct{}
}

type connection struct {
	client, server net.Conn

	// Each direction waits for its channel to be closed, if it has one, before it passes anything on.
	up, down atomic.Pointer[<-chan struct{}]

	// doomed cuts the connection when the server next answers.
	doomed atomic.Bool
}

func newLink(t *testing.T, servers []string, onCommit func(*connection, string)) *link {
	l := &link{onCommit: onCommit, connections: map[*connection]bool{}}
	for _, server := range servers {
		listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
		require.NoError(t, err)
		t.Cleanup(func() { require.NoError(t, listener.Close()) })
		l.hosts = append(l.hosts, listener.Addr().String())
		go func() {
			for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
				if upstream, err := new(net.Dialer).DialContext(t.Context(), "tcp", server); err == nil {
					go l.carry(&connection{client: client, server: upstream})
				} else {
					_ = client.Close()
				}
			}
		}()
	}
	t.Cleanup(l.cut)
	return l
}

func (l *link) carry(c *connection) {
	l.mu.Lock()
	if l.connections[c] = true; l.newcomers != nil {
		c.stall(l.newcomers)
	}
	l.mu.Unlock()

	go pump(c.server, c.client, &c.down, func([]byte) bool { return !c.doomed.Load() })
	tx := transaction{prepared: map[string][]byte{}}
	pump(c.client, c.server, &c.up, func(data []byte) bool {
		if statements, commits := tx.read(data); commits {
			l.onCommit(c, statements)
		}
		return true
	})
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.connections, c)
}

// pump holds back even the end of a stalled connection, as a network that has gone silent would.
func pump(from, to net.Conn, gate *atomic.Pointer[<-chan struct{}], passes func([]byte) bool) {
	defer to.Close()
	for buffer := make([]byte, 32<<10); ; {
		n, err := from.Read(buffer)
		if err == nil && !passes(buffer[:n]) {
			return
		}
		if open := gate.Load(); open != nil {
			<-*open
		}
		if _, writeErr := to.Write(buffer[:n]); err != nil || writeErr != nil {
			return
		}
	}
}

func (c *connection) stall(until <-chan struct{}) {
	c.up.Store(&until)
	c.down.Store(&until)
}

// stall silences the connections that there are, and perhaps new ones too.
func (l *link) stall(until <-chan struct{}, newOnesToo bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for c := range l.connections {
		c.stall(until)
	}
	if newOnesToo {
		l.newcomers = until
	}
}

func (l *link) cut() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for c := range l.connections {
		_, _ = c.client.Close(), c.server.Close()
	}
}

// transaction follows what a client sends, well enough to tell one kind of transaction from another. MySQL gets each statement's
// text. PostgreSQL gets it once, and then only the name under which it was prepared.
type transaction struct {
	prepared   map[string][]byte
	statements []byte
}

var statement = regexp.MustCompile(`(stmtcache_[0-9a-f]+)\x00(-- name: \w+|INSERT INTO \S+)?|-- name: \w+|INSERT INTO \S+`)

func (tx *transaction) read(data []byte) (statements string, commits bool) {
	if bytes.Contains(data, []byte("START TRANSACTION")) || bytes.Contains(data, []byte("ROLLBACK")) {
		tx.statements = nil
	}
	for _, match := range statement.FindAllSubmatch(data[:min(len(data), 1500)], -1) { // The rest is values.
		if len(match[2]) > 0 {
			tx.prepared[string(match[1])] = bytes.Clone(match[2])
		}
		tx.statements = append(append(tx.statements, match[0]...), tx.prepared[string(match[1])]...)
	}
	if commits = bytes.HasSuffix(bytes.TrimSuffix(data, []byte{0}), []byte("COMMIT")); commits {
		statements, tx.statements = string(tx.statements), nil
	}
	return statements, commits
}
