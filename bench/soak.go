package main

import (
	"context"
	"flag"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/base/pause"
	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/cli/workload"
	"github.com/waybillhq/waybill/internal/database"
)

const (
	soakTenants    = 100
	soakLoad       = 0.7
	soakPeaks      = 5
	soakPeakEvents = 20_000
	soakWindows    = 20
	soakRetries    = 10
	soakRetention  = 30 * time.Second

	soakBareInterval = 50 * time.Millisecond

	// A figure is flat if its median in the last quarter is at most this many times that in the first.
	flatTarget, flatTailTarget = 1.2, 1.5
)

var soakTime = flag.Duration("soak", 20*time.Minute, "how long the benchmark soak lasts on each server")

// soakSample is the state at the end of one window.
type soakSample struct {
	rows, disk, resident, tail float64

	// bareTail is the p99 of an INSERT that has nothing to do with Waybill. It shows when the machine or its disk stalls.
	bareTail float64
}

// benchSoak keeps one real process accepting, sending and reaping. Half of the events are emitted, and half are webhooks
// that it forwards.
func benchSoak(ctx context.Context, dialect database.Dialect) {
	l := newTenantLoad(ctx, dialect, soakTenants)
	defer l.close(ctx)
	must(l.client.PutSource(ctx, "forwarded", waybill.SourceOptions{
		Provider: "none", Secret: l.receiver.Secret, QueueOptions: waybill.QueueOptions{URL: l.receiver.URL},
	}))
	for _, name := range []string{"COMPLETED", "ATTEMPTS", "EVENTS"} {
		l.env = append(l.env, "WAYBILL_RETENTION_"+name+"="+soakRetention.String())
	}
	l.address = must(l.start(ctx))
	var turn, failed atomic.Int64
	try := func(ctx context.Context, number []byte) error {
		if turn.Add(1)%2 == 0 {
			return l.emit(ctx, number)
		}
		return errorOf(post(ctx, l.address+"/in/forwarded", http.Header{}, numbered(number)))
	}
	// The clients are as many as at the peak. An event waits for one of them, and that wait is part of its time.
	clients := make(chan struct{}, tenantClients)
	add := func(ctx context.Context, number []byte) error {
		clients <- struct{}{}
		defer func() { <-clients }()
		err := try(ctx, number)
		for again := 0; err != nil && again < soakRetries && pause.For(ctx, time.Second); again++ {
			failed.Add(1)
			err = try(ctx, number)
		}
		return err
	}

	// The first turns end before anything is old enough to be reaped. The peak is that of all three kinds of work.
	var peaks rates
	for began := time.Now(); len(peaks) < soakPeaks; {
		isReaping := time.Since(began) > 2*soakRetention
		if peak := l.peak(ctx, add, soakPeakEvents); isReaping {
			peaks = append(peaks, peak)
		}
	}
	peak := peaks.median()
	report(dialect, "soak: a peak of %s", peaks)
	samples := make([]soakSample, soakWindows)
	insert := l.createBare(ctx)
	for i := range samples {
		window := *soakTime / soakWindows
		bare := make(chan workload.Latencies)
		go func() { bare <- l.timeBare(ctx, insert, window) }()
		times := l.steady(ctx, add, soakLoad*peak, window)
		s := l.sample(ctx, times, <-bare)
		report(dialect, "soak, window %d: %.0f rows, %.0f MB on disk, %.0f MB resident, %s; a bare INSERT's p99 %.0f ms",
			i+1, s.rows, s.disk, s.resident, spread(times), s.bareTail)
		samples[i] = s
	}
	flat := func(name string, target float64, figure func(soakSample) float64) {
		figures, quarter := rates(slicex.Map(samples, figure)), soakWindows/4
		early, late := figures[:quarter].median(), figures[3*quarter:].median()
		report(dialect, "soak of %s at %.0f a second, from a peak of %.0f: %s from %.0f to %.0f, target %.1f times: %s",
			*soakTime, soakLoad*peak, peak, name, early, late, target, verdict(late <= target*early))
	}
	report(dialect, "soak: %d requests failed and were sent again, target none: %s", failed.Load(), verdict(failed.Load() == 0))
	flat("rows", flatTarget, func(s soakSample) float64 { return s.rows })
	flat("MB on disk", flatTarget, func(s soakSample) float64 { return s.disk })
	flat("MB resident", flatTarget, func(s soakSample) float64 { return s.resident })
	flat("p99 in ms", flatTailTarget, func(s soakSample) float64 { return s.tail })
	flat("a bare INSERT's p99 in ms", flatTailTarget, func(s soakSample) float64 { return s.bareTail })
}

// timeBare times INSERTs that commit singly, at a low rate.
func (t *table) timeBare(ctx context.Context, insert string, lasting time.Duration) workload.Latencies {
	p := newProber(soakBareInterval)
	return must(p.probe(ctx, countTo(int(lasting/soakBareInterval)), func(ctx context.Context, payload []byte) error {
		defer p.arrived(payload)
		return errorOf(t.db.SQL.ExecContext(ctx, insert, payload))
	}))
}

func (f *fleet) sample(ctx context.Context, times, bare workload.Latencies) (s soakSample) {
	for _, name := range []string{"events", "deliveries", "attempts", "removals", "outbox"} {
		s.rows += float64(number(ctx, f.db.SQL, fmt.Sprint("SELECT count(*) FROM waybill_", name)))
	}
	s.disk, s.tail = float64(f.diskBytes(ctx))/1e6, ms(times.Percentile(99))
	s.bareTail = ms(bare.Percentile(99))
	s.resident = processSize(f.processes[0].Process.Pid, "VmRSS")
	return s
}
