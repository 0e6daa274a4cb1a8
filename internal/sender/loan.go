package sender

import (
	"context"
	"fmt"
	"runtime"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/waybillhq/waybill/internal/sender/destination"
)

// account is where the attempts of one owner wait for each other, so that they keep nobody else waiting.
type account struct {
	owner owner

	// Its large payloads are loaded one at a time, and signed on half of the cores at most.
	loading, signing *semaphore.Weighted

	// Its expressions are evaluated on half of the cores at most.
	evaluating *semaphore.Weighted

	// borrowing is its line for buffers.
	borrowing *semaphore.Weighted
}

func newAccount(o owner) *account {
	halfOfTheCores := int64(max(runtime.GOMAXPROCS(0)/2, 1))
	return &account{
		owner: o, loading: semaphore.NewWeighted(1), borrowing: semaphore.NewWeighted(1),
		signing: semaphore.NewWeighted(halfOfTheCores), evaluating: semaphore.NewWeighted(halfOfTheCores),
	}
}

// loan implements destination.Share for one attempt. It also keeps the attempt's time, because the receiver's timeout
// stands still while the attempt waits for this process.
type loan struct {
	account *account
	buffers *lender

	mu       sync.Mutex
	timeout  *time.Timer
	endsAt   time.Time
	patience time.Duration // How much more waiting the lease allows.
	bytes    int64
	ended    bool

	// kept is the memory for a body of the attempt's own, which it has until it ends.
	kept int64
}

// Borrow implements destination.Share.
func (l *loan) Borrow(ctx context.Context, bytes int64) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.bytes > 0 || l.kept > 0 || l.ended {
		return nil
	}
	err := l.take(ctx, bytes)
	if err == nil {
		l.bytes = bytes
	}
	return err
}

// take needs the lock.
func (l *loan) take(ctx context.Context, bytes int64) error {
	if lent, _ := l.buffers.try(l.account.owner, bytes); lent {
		return nil
	}
	wait := func(ctx context.Context) error {
		return l.buffers.wait(ctx, l.account.owner, bytes, l.account.borrowing)
	}
	if l.offTheClock(ctx, wait) != nil {
		return fmt.Errorf("%w: its tenant's share of sender.max_memory is in use", destination.ErrShortage)
	}
	return nil
}

// keep takes the memory for the attempt's own body, with as much again for the buffers that sending it may need. Borrow
// then never waits, so that no two attempts can wait for each other.
func (l *loan) keep(ctx context.Context, body int64) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	err := l.take(ctx, 2*body)
	if err == nil {
		l.kept = 2 * body
	}
	return err
}

// tryToKeep is keep without the wait.
func (l *loan) tryToKeep(body int64) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	lent, _ := l.buffers.try(l.account.owner, 2*body)
	if lent {
		l.kept = 2 * body
	}
	return lent
}

// Return implements destination.Share.
func (l *loan) Return() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.bytes > 0 {
		l.buffers.giveBack(l.account.owner, l.bytes)
		l.bytes = 0
	}
}

// Compute implements destination.Share.
func (l *loan) Compute(ctx context.Context, work func()) error {
	return l.inTurn(ctx, l.account.signing, "large payloads to sign", work)
}

func (l *loan) evaluate(ctx context.Context, work func()) error {
	return l.inTurn(ctx, l.account.evaluating, "expressions to evaluate", work)
}

func (l *loan) inTurn(ctx context.Context, turns *semaphore.Weighted, what string, work func()) error {
	l.mu.Lock()
	err := l.offTheClock(ctx, func(ctx context.Context) error { return turns.Acquire(ctx, 1) })
	l.mu.Unlock()
	if err != nil {
		return fmt.Errorf("%w: its tenant has too many %s", destination.ErrShortage, what)
	}
	defer turns.Release(1)
	work()
	return nil
}

func (l *loan) offTheClock(ctx context.Context, wait func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, l.patience)
	defer cancel()
	l.timeout.Stop()
	began := time.Now()
	err := wait(ctx)
	waited := time.Since(began)
	l.patience, l.endsAt = l.patience-waited, l.endsAt.Add(waited)
	l.timeout.Reset(time.Until(l.endsAt))
	return err
}

// end needs the attempt's context to have ended, so that nothing is still waiting.
func (l *loan) end() {
	l.mu.Lock()
	l.ended = true
	l.bytes, l.kept = l.bytes+l.kept, 0
	l.timeout.Stop()
	l.mu.Unlock()
	l.Return()
}
