package batch

import (
	"context"
	"errors"
	"io"
	"net"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill/pkg/broker"
)

// rig is a publisher whose batches the test answers. Each of its steps returns once everything has come to rest.
type rig struct {
	*publisher
	t *testing.T

	sends        chan sending
	connectError error

	// connecting holds up Connect while it is not nil and open.
	connecting  chan struct{}
	connections []*fakeConnection
}

type sending struct {
	entries []*Entry
	result  chan error
}

type fakeConnection struct {
	sends            chan sending
	isDead, isClosed atomic.Bool
	isCut            atomic.Bool
}

var errPanic = errors.New("a bug")

var oneAtATime = Limits{Messages: 3, Bytes: 1000, AtOnce: 1}

func withRig(t *testing.T, limits Limits, test func(*testing.T, *rig)) {
	synctest.Test(t, func(t *testing.T) {
		r := &rig{t: t, sends: make(chan sending, 100)}
		r.publisher = newPublisher(r, broker.Network{Dial: r.dial}, limits)
		defer r.Close()
		test(t, r)
	})
}

func (r *rig) dial(context.Context, string, string) (net.Conn, error) {
	c := &fakeConnection{sends: r.sends}
	r.connections = append(r.connections, c)
	near, far := net.Pipe()
	go func() {
		_, _ = io.Copy(io.Discard, far)
		c.isCut.Store(true)
	}()
	return near, nil
}

func (r *rig) Connect(ctx context.Context, network broker.Network) (Connection, error) {
	if _, err := network.Dial(ctx, "tcp", "broker:1"); err != nil {
		return nil, err
	}
	c := r.connections[len(r.connections)-1]
	if r.connecting != nil {
		<-r.connecting
	}
	return c, r.connectError
}

func (c *fakeConnection) Send(ctx context.Context, entries []*Entry) error {
	s := sending{entries: entries, result: make(chan error)}
	c.sends <- s
	select {
	case err := <-s.result:
		if errors.Is(err, errPanic) {
			panic(err)
		}
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (c *fakeConnection) Alive(context.Context) bool { return !c.isDead.Load() }

func (c *fakeConnection) Close() { c.isClosed.Store(true) }

type call struct {
	result chan error
	cancel func()
}

// publish takes the subject from before a slash in the body.
func (r *rig) publish(body string) call {
	ctx, cancel := context.WithCancel(r.t.Context())
	c := call{result: make(chan error, 1), cancel: cancel}
	subject, _, _ := strings.Cut(body, "/")
	go func() { c.result <- r.Publish(ctx, broker.Message{Subject: subject, Body: []byte(body)}) }()
	synctest.Wait()
	return c
}

func (c call) giveUp(t *testing.T) {
	c.cancel()
	require.ErrorIs(t, <-c.result, context.Canceled)
	synctest.Wait()
}

// next requires that a batch of these bodies has been sent.
func (r *rig) next(bodies ...string) sending {
	r.t.Helper()
	require.NotEmpty(r.t, r.sends)
	s := <-r.sends
	var got []string
	for _, entry := range s.entries {
		got = append(got, string(entry.Body))
	}
	require.Equal(r.t, bodies, got)
	return s
}

func (s sending) succeed() {
	for _, entry := range s.entries {
		entry.Answer(nil)
	}
	s.end(nil)
}

func (s sending) end(err error) {
	s.result <- err
	synctest.Wait()
}

func TestLoneMessageGoesAtOnceAndThoseBehindItGoTogether(t *testing.T) {
	withRig(t, oneAtATime, func(t *testing.T, r *rig) {
		large := strings.Repeat("x", 2000)
		var calls []call
		for _, body := range []string{"a", "b", "c", "d", "e", large, "f"} {
			calls = append(calls, r.publish(body))
			time.Sleep(time.Second)
		}
		require.Len(t, r.sends, 1)
		for _, batch := range [][]string{{"a"}, {"b", "c", "d"}, {"e"}, {large}, {"f"}} {
			r.next(batch...).succeed()
		}
		for _, c := range calls {
			require.NoError(t, <-c.result)
		}
		require.Len(t, r.connections, 1)
		require.Empty(t, r.newest)
	})
}

func TestSlowBatchHoldsUpOthersOnlyBrieflyIfSeveralMayGo(t *testing.T) {
	withRig(t, Limits{Messages: 2, Bytes: 1000, AtOnce: 9, BySubject: true}, func(t *testing.T, r *rig) {
		for _, body := range []string{"a/1", "a/2", "b/1", "a/3", "a/4"} {
			r.publish(body)
		}
		r.next("a/1")
		r.next("b/1")
		r.next("a/2", "a/3")
		require.Empty(t, r.sends)
		time.Sleep(gatherTime)
		synctest.Wait()
		r.next("a/4")
	})
}

func TestEachMessageHasItsOwnAnswerAndSilenceIsAFailure(t *testing.T) {
	withRig(t, oneAtATime, func(t *testing.T, r *rig) {
		r.publish("ahead")
		a, b, c := r.publish("a"), r.publish("b"), r.publish("c")
		r.next("ahead").succeed()
		s := r.next("a", "b", "c")
		s.entries[0].Answer(nil)
		require.NoError(t, <-a.result, "it does not wait for the others")
		s.entries[1].Answer(broker.ErrRefused)
		s.entries[1].Answer(nil)
		s.end(nil)
		require.ErrorIs(t, <-b.result, broker.ErrRefused)
		require.ErrorIs(t, <-c.result, errUnanswered)
	})
}

func TestCollectiveFailureSendsEachAgainAloneAndOnlyOnce(t *testing.T) {
	withRig(t, oneAtATime, func(t *testing.T, r *rig) {
		r.publish("ahead")
		calls := []call{r.publish("same"), r.publish("same")}
		r.next("ahead").succeed()
		r.next("same", "same").end(Collective(broker.ErrRefused))
		r.next("same").succeed()
		r.next("same").end(Collective(broker.ErrRefused))
		require.Empty(t, r.sends)
		first, second := <-calls[0].result, <-calls[1].result
		require.Contains(t, []error{first, second}, nil)
		require.ErrorIs(t, errors.Join(first, second), broker.ErrRefused)

		lone := r.publish("lone")
		r.next("lone").end(Collective(broker.ErrRefused))
		require.ErrorIs(t, <-lone.result, broker.ErrRefused)
	})
}

func TestMessageWhoseCallerHasLeftIsNotSent(t *testing.T) {
	withRig(t, oneAtATime, func(t *testing.T, r *rig) {
		r.publish("ahead")
		r.publish("deserted").giveUp(t)
		left, stayed := r.publish("left"), r.publish("stayed")
		left.giveUp(t)
		r.next("ahead").succeed()
		r.next("stayed").succeed()
		require.NoError(t, <-stayed.result)
		require.False(t, r.connections[0].isCut.Load())
	})
}

func TestConnectionIsCutWhenTheLastCallerOfABatchLeaves(t *testing.T) {
	withRig(t, oneAtATime, func(t *testing.T, r *rig) {
		r.publish("ahead")
		a, b := r.publish("a"), r.publish("b")
		r.next("ahead").succeed()
		r.next("a", "b")
		behind := r.publish("behind")
		a.giveUp(t)
		require.False(t, r.connections[0].isCut.Load())
		b.giveUp(t)
		require.True(t, r.connections[0].isCut.Load())
		require.True(t, r.connections[0].isClosed.Load())
		r.next("behind").succeed()
		require.NoError(t, <-behind.result)
		require.Len(t, r.connections, 2)
	})
}

func TestSpoiltConnectionServesThoseWhoStillWaitOnIt(t *testing.T) {
	withRig(t, Limits{Messages: 1, AtOnce: 9}, func(t *testing.T, r *rig) {
		a, b := r.publish("a"), r.publish("b")
		a.giveUp(t)
		r.publish("c")
		require.Len(t, r.connections, 2)
		require.False(t, r.connections[0].isCut.Load())
		r.next("a")
		r.next("b").succeed()
		require.NoError(t, <-b.result)
		require.True(t, r.connections[0].isCut.Load())
	})
}

func TestDeadConnectionIsReplacedAtNoAttemptsCost(t *testing.T) {
	withRig(t, oneAtATime, func(t *testing.T, r *rig) {
		r.publish("a")
		r.next("a").succeed()
		r.connections[0].isDead.Store(true)
		b := r.publish("b")
		r.next("b").succeed()
		require.NoError(t, <-b.result)
		require.True(t, r.connections[0].isClosed.Load())
		require.Len(t, r.connections, 2)
	})
}

func TestClientThatPanicsFailsItsBatchAndIsReplaced(t *testing.T) {
	withRig(t, oneAtATime, func(t *testing.T, r *rig) {
		a := r.publish("a")
		r.next("a").end(errPanic)
		require.ErrorContains(t, <-a.result, "panicked: a bug")
		require.True(t, r.connections[0].isCut.Load())
		r.publish("b")
		r.next("b").succeed()
	})
}

func TestThoseWhoWaitShareOneFailureToConnect(t *testing.T) {
	withRig(t, Limits{Messages: 1, AtOnce: 9}, func(t *testing.T, r *rig) {
		r.connecting, r.connectError = make(chan struct{}), errors.New("no route")
		a, b := r.publish("a"), r.publish("b")
		close(r.connecting)
		require.ErrorIs(t, <-a.result, r.connectError)
		require.ErrorIs(t, <-b.result, r.connectError)
		synctest.Wait()
		require.Len(t, r.connections, 1)
		require.True(t, r.connections[0].isCut.Load())

		r.connectError = nil
		r.publish("c")
		r.next("c").succeed()
	})
}

func TestMessageOverTheCommonLimitsIsRefusedUnsent(t *testing.T) {
	withRig(t, oneAtATime, func(t *testing.T, r *rig) {
		err := r.Publish(t.Context(), broker.Message{Header: map[string]string{"x": strings.Repeat("x", maxHeaders)}})
		require.ErrorIs(t, err, broker.ErrRefused)
		require.ErrorContains(t, err, "the limit is 60 KiB")
		require.Empty(t, r.connections)
	})
}
