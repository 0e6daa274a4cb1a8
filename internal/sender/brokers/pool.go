package brokers

import (
	"context"
	"crypto/sha256"
	"fmt"
	"sync"
	"time"

	"github.com/waybillhq/waybill/internal/sender/destination"
	"github.com/waybillhq/waybill/pkg/broker"
	"github.com/waybillhq/waybill/pkg/storage"
)

const (
	// A process has publishers for so many addresses that the operator did not choose, and for so many of one tenant's.
	maxOthers   = 500
	maxOfTenant = 10

	idleTime = time.Minute
)

// pool keeps one publisher for each address that has been in use lately.
type pool struct {
	mu        sync.Mutex
	byAddress map[[sha256.Size]byte]*entry
}

// entry is one publisher, from before it is opened. The pool's lock guards users, usedAt and retired.
type entry struct {
	address    [sha256.Size]byte
	tenant     string
	byOperator bool

	opening   sync.Once
	opened    chan struct{}
	publisher broker.Publisher
	err       error

	users   int
	usedAt  time.Time
	idle    *time.Timer
	retired bool
}

// acquire returns the entry for a target's address. Release it.
func (p *pool) acquire(target *storage.Target) (*entry, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	e := p.byAddress[target.Address]
	if e == nil {
		if !target.ByOperator && !p.makeRoom(target.Tenant) {
			return nil, fmt.Errorf("%w: it is sending to as many brokers as it may", destination.ErrShortage)
		}
		if p.byAddress == nil {
			p.byAddress = map[[sha256.Size]byte]*entry{}
		}
		e = &entry{address: target.Address, tenant: target.Tenant, byOperator: target.ByOperator, opened: make(chan struct{})}
		e.idle = time.AfterFunc(idleTime, func() { p.expire(e) })
		p.byAddress[e.address] = e
	}
	e.users++
	return e, nil
}

// makeRoom closes the publisher that has been idle for longest, of the tenant's if that is at its limit, or else of all.
func (p *pool) makeRoom(tenant string) bool {
	var others, own []*entry
	for _, e := range p.byAddress {
		if e.byOperator {
			continue
		}
		if others = append(others, e); e.tenant == tenant {
			own = append(own, e)
		}
	}
	switch {
	case len(own) >= maxOfTenant:
		return p.retireOldest(own)
	case len(others) >= maxOthers:
		return p.retireOldest(others)
	}
	return true
}

func (p *pool) retireOldest(entries []*entry) bool {
	var oldest *entry
	for _, e := range entries {
		if e.users == 0 && (oldest == nil || e.usedAt.Before(oldest.usedAt)) {
			oldest = e
		}
	}
	if oldest != nil {
		p.retire(oldest)
	}
	return oldest != nil
}

// await returns the publisher, which the first caller opens. The others share its failure, and release the entry as broken.
func (e *entry) await(ctx context.Context, open func(context.Context) (broker.Publisher, error)) (broker.Publisher, error) {
	isFirst := false
	e.opening.Do(func() { isFirst = true })
	if isFirst {
		e.publisher, e.err = open(ctx)
		close(e.opened)
	}
	select {
	case <-e.opened:
		return e.publisher, e.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// hasFailed reports whether the publisher could not be opened.
func (e *entry) hasFailed() bool {
	select {
	case <-e.opened:
		return e.err != nil
	default:
		return false
	}
}

func (p *pool) release(e *entry, isBroken bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	e.users, e.usedAt = e.users-1, time.Now()
	if isBroken || e.retired || e.hasFailed() {
		p.retire(e)
	}
}

func (p *pool) expire(e *entry) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case e.retired:
	case e.users == 0 && time.Since(e.usedAt) >= idleTime:
		p.retire(e)
	default:
		e.idle.Reset(idleTime / 4)
	}
}

// retire gives an entry no more users, and closes its publisher when the last has gone.
func (p *pool) retire(e *entry) {
	if !e.retired {
		e.retired = true
		e.idle.Stop()
		delete(p.byAddress, e.address)
	}
	if e.users == 0 && e.err == nil {
		go e.publisher.Close() // Every other address would wait if a driver were slow about it.
	}
}

func (p *pool) closeIdle() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, e := range p.byAddress {
		if e.users == 0 {
			p.retire(e)
		}
	}
}
