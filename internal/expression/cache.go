package expression

import (
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/waybillhq/waybill/internal/base/units"
)

// generationSize bounds each half of the cache, by the sizes of its programs. The memory is up to 40 times as much.
const generationSize = units.MiB

// programs is shared by everything in the process that saves or evaluates an expression.
var programs = cache{recent: map[source]*program{}}

type source struct {
	purpose Purpose
	text    string
}

// cache forgets the programs that have not been used for a whole generation.
type cache struct {
	mu            sync.Mutex
	recent, older map[source]*program
	size          int
}

func compiled(s source) *program {
	p := programs.get(s)
	if p == nil {
		p = compile(s)
		programs.mu.Lock()
		defer programs.mu.Unlock()
		programs.add(s, p)
	}
	return p
}

// lateCompiles bounds the compiling that goes on after its caller has stopped waiting.
var lateCompiles = semaphore.NewWeighted(4)

// compiledWithin returns nil if it takes longer. The program is then in the cache for next time.
func compiledWithin(s source, patience time.Duration) *program {
	if !lateCompiles.TryAcquire(1) {
		return nil
	}
	done := make(chan *program, 1)
	go func() {
		defer lateCompiles.Release(1)
		done <- compiled(s)
	}()
	select {
	case p := <-done:
		return p
	case <-time.After(patience):
		return nil
	}
}

func (c *cache) get(s source) *program {
	c.mu.Lock()
	defer c.mu.Unlock()
	p := c.recent[s]
	if p == nil && c.older[s] != nil {
		p = c.older[s]
		c.add(s, p)
	}
	return p
}

func (c *cache) add(s source, p *program) {
	if c.size += p.size; c.size > generationSize {
		c.recent, c.older, c.size = map[source]*program{}, c.recent, p.size
	}
	c.recent[s] = p
}
