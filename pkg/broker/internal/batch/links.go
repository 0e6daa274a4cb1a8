package batch

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/waybillhq/waybill/pkg/broker"
)

// farewellTime is how long a client has to close a sound connection in the proper way.
const farewellTime = time.Second

var errClosed = errors.New("the publisher is closed")

// links keeps the connection to one target, and replaces it when it is of no more use.
type links struct {
	target  Target
	network broker.Network

	mu       sync.Mutex
	current  *link
	isClosed bool
}

// link is one connection, from the moment at which it is asked for.
type link struct {
	sockets *sockets
	cancel  context.CancelFunc

	// ready is closed once there is a connection or an error.
	ready      chan struct{}
	connection Connection
	err        error

	// calls counts the users that may still be inside the client, which can be a moment longer than they are users.
	calls sync.WaitGroup

	// The mutex of links guards these. A link that is spoilt is cut without a farewell.
	users    int
	isSpoilt bool
}

// use calls send with a connection. If one that was there already turns out to be dead, it makes another.
func (ls *links) use(ctx context.Context, send func(Connection) error) error {
	wasDead, err := ls.try(ctx, send)
	if wasDead {
		_, err = ls.try(ctx, send)
	}
	return err
}

func (ls *links) try(ctx context.Context, send func(Connection) error) (wasDead bool, err error) {
	l, wasReady, err := ls.acquire(ctx)
	if err != nil {
		return false, err
	}
	defer l.calls.Done()
	// The link is released as soon as ctx ends, since only cutting it frees a client that is stuck in a write.
	release := sync.OnceFunc(func() { ls.release(l, ctx.Err() != nil) })
	defer release()
	defer context.AfterFunc(ctx, release)()
	defer ls.survive(l, &err)
	select {
	case <-l.ready:
	case <-ctx.Done():
		return false, ctx.Err()
	}
	if l.err != nil {
		return false, l.err
	}
	if wasReady && !l.connection.Alive(ctx) {
		ls.retire(l)
		return true, errors.New("the connection to the broker keeps closing")
	}
	return false, send(l.connection)
}

func (ls *links) acquire(ctx context.Context) (l *link, wasReady bool, _ error) {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	if ctx.Err() != nil {
		return nil, false, ctx.Err()
	}
	if ls.isClosed {
		return nil, false, errClosed
	}
	if ls.current == nil {
		ls.current = ls.connect()
	} else {
		select {
		case <-ls.current.ready:
			wasReady = true
		default:
		}
	}
	ls.current.users++
	ls.current.calls.Add(1)
	return ls.current, wasReady, nil
}

// connect works in the background, so that it serves all who wait for it and ends with none of them but the last.
func (ls *links) connect() *link {
	ctx, cancel := context.WithCancel(context.Background())
	l := &link{sockets: newSockets(ls.network.Dial), cancel: cancel, ready: make(chan struct{})}
	network := ls.network
	network.Dial = l.sockets.dial
	go func() {
		defer close(l.ready)
		defer ls.survive(l, &l.err)
		if l.connection, l.err = ls.target.Connect(ctx, network); l.err != nil {
			ls.retire(l)
		}
	}()
	return l
}

// survive turns a client's panic into an error. The sender cannot, since these goroutines are not its own.
func (ls *links) survive(l *link, err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("the broker's client panicked: %v", cause)
		ls.retire(l)
	}
}

// retire keeps further batches off a link. Its last user ends it.
func (ls *links) retire(l *link) {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	ls.spoil(l)
}

// spoil needs the mutex.
func (ls *links) spoil(l *link) {
	l.isSpoilt = true
	if ls.current == l {
		ls.current = nil
	}
}

func (ls *links) release(l *link, abandoned bool) {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	if abandoned {
		ls.spoil(l)
	}
	l.users--
	if l.users == 0 && ls.current != l {
		l.end()
	}
}

func (ls *links) close() {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	if ls.current != nil && ls.current.users == 0 {
		ls.current.end()
	}
	ls.current, ls.isClosed = nil, true
}

// end does not wait for the broker. It needs the mutex of links.
func (l *link) end() {
	l.cancel()
	if l.isSpoilt {
		l.sockets.cut()
	}
	go func() {
		defer l.sockets.cut()
		defer time.AfterFunc(farewellTime, l.sockets.cut).Stop()
		<-l.ready
		l.calls.Wait()
		if l.err == nil {
			l.connection.Close()
		}
	}()
}
