package chaos

import (
	"regexp"
	"slices"
	"syscall"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
)

// fault is something that goes wrong. Work must resume after do has returned.
type fault struct {
	name string
	do   func(*world)

	// brief ones are for the short run, and need no server of their own.
	brief bool

	// only is the one database that it is for, if it is not for both.
	only database.Dialect
}

// Each of these matches the SQL of one kind of transaction.
var (
	holdingLogHead = regexp.MustCompile(`DELETE .*FROM \S*waybill_\w*outbox`)
	holdingClaim   = regexp.MustCompile(`SET state = 'leased'`)

	writes = []*regexp.Regexp{
		holdingLogHead,
		holdingClaim,
		regexp.MustCompile(`INSERT INTO`),
		regexp.MustCompile(`INSERT INTO \S*waybill_\w*events`),
		regexp.MustCompile(`(?s)UPDATE \S*waybill_\w*deliveries.*dead_letter_in =`), // It settles a delivery.
		regexp.MustCompile(`UPDATE \S*waybill_\w*consumers`),
	}
)

var faults = []fault{
	{name: "kill -9", brief: true, do: func(w *world) {
		victim := pick(w, w.processes)
		victim.kill()
		w.pause(2 * time.Second)
		victim.start()
	}},
	{name: "freeze a replica", do: func(w *world) {
		victim := pick(w, w.replicas)
		victim.signal(syscall.SIGSTOP)
		w.goOnWithout(victim)
	}},
	{name: "freeze a replica that holds the log head", do: func(w *world) { w.freezeAtCommit(holdingLogHead) }},
	{name: "freeze a replica that holds a claim", do: func(w *world) { w.freezeAtCommit(holdingClaim) }},
	{name: "freeze the workers", brief: true, do: func(w *world) {
		// What a handler's own transaction holds stays held, so the others cannot be expected to go on.
		for _, victim := range w.workers {
			victim.signal(syscall.SIGSTOP)
			time.Sleep(w.lease() + time.Second)
			victim.signal(syscall.SIGCONT)
		}
	}},
	{name: "cut connections", brief: true, do: func(w *world) {
		for range 5 {
			pick(w, w.processes).link.cut()
			w.pause(300 * time.Millisecond)
		}
	}},
	{name: "stall all connections for a while", do: func(w *world) {
		over := make(chan struct{})
		defer close(over)
		for _, victim := range w.processes {
			victim.link.stall(over, true)
		}
		w.pause(16 * time.Second)
	}},
	{name: "stall a replica's connections for good", do: func(w *world) { pick(w, w.replicas).link.stall(w.untilResumed(), false) }},
	{name: "cut between commits and their answers", brief: true, do: func(w *world) {
		for _, kind := range writes {
			w.atCommit(kind, func(_ *process, c *connection) { c.doomed.Store(true) })
		}
	}},
	{name: "stall between a commit and its answer", do: func(w *world) {
		never := w.untilResumed()
		w.atCommit(pick(w, writes), func(_ *process, c *connection) { c.down.Store(&never) })
	}},
	{name: "kill the database", do: func(w *world) {
		w.primary.Kill()
		w.pause(3 * time.Second)
		w.restart(w.t, func() error { return w.primary.Start(w.t.Context()) })
		w.awaitStandby(w.t)
	}},
	{name: "make the writer read-only", only: database.MySQL, do: func(w *world) {
		w.Exec(w.t, "SET GLOBAL super_read_only = ON")
		w.pause(10 * time.Second)
		w.Exec(w.t, "SET GLOBAL read_only = OFF")
	}},
	{name: "fail over", only: database.Postgres, do: func(w *world) {
		w.primary.Kill()
		w.primary, w.standby = w.standby, w.primary
		require.NoError(w.t, w.primary.Promote(w.t.Context()))
		w.restart(w.t, func() error { return w.standby.Follow(w.t.Context(), w.primary) })
		w.awaitStandby(w.t)
	}},
}

func pick[T any](w *world, from []T) T {
	return from[w.random.IntN(len(from))]
}

func (w *world) pause(longest time.Duration) {
	time.Sleep(time.Duration(w.random.Int64N(int64(longest))))
}

// untilResumed returns a channel that is closed only after work has had to resume.
func (w *world) untilResumed() <-chan struct{} {
	over := make(chan struct{})
	w.afterwards = append(w.afterwards, func() { close(over) })
	return over
}

// trap is sprung by the next replica to commit a transaction of one kind.
type trap struct {
	kind   *regexp.Regexp
	spring func(*process, *connection)
}

// atCommit waits for that, and calls spring before the COMMIT is passed on.
func (w *world) atCommit(kind *regexp.Regexp, spring func(*process, *connection)) *process {
	sprung := make(chan *process, 1)
	w.trap.Store(&trap{kind, func(p *process, c *connection) {
		spring(p, c)
		sprung <- p
	}})
	return dbtest.Receive(w.t, sprung)
}

func (p *process) onCommit(c *connection, statements string) {
	t := p.world.trap.Load()
	if t == nil || p.url == "" {
		return
	}
	if t.kind.MatchString(statements) && p.world.trap.CompareAndSwap(t, nil) {
		t.spring(p, c)
	}
}

// freezeAtCommit holds the COMMIT back, so it is as if the process had stopped just before sending it.
func (w *world) freezeAtCommit(kind *regexp.Regexp) {
	thawed := make(chan struct{})
	defer close(thawed)
	victim := w.atCommit(kind, func(p *process, c *connection) {
		p.signal(syscall.SIGSTOP)
		c.stall(thawed)
	})
	if kind == holdingLogHead {
		_, err := w.lines(w.t, "SELECT name FROM waybill_meta WHERE name = 'log_head' FOR UPDATE NOWAIT")
		require.ErrorContains(w.t, err, "lock", "the replica does not hold the log head")
	}
	w.goOnWithout(victim)
}

// goOnWithout needs the others to do all the work while one is frozen, which takes it past each of its leases, and then thaws it.
func (w *world) goOnWithout(frozen *process) {
	defer frozen.signal(syscall.SIGCONT)
	began := time.Now()
	w.resume("while it lasts", slices.DeleteFunc(slices.Clone(w.replicas), func(p *process) bool { return p == frozen }))
	time.Sleep(time.Until(began.Add(w.lease() + time.Second)))
}
