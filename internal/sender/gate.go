package sender

import (
	"sync/atomic"
	"time"

	"github.com/waybillhq/waybill/pkg/storage"
)

// gatePatience is well within the grace of a lease.
const gatePatience = time.Second

// gate bounds the requests that are open to one receiver, while more deliveries than that have been claimed for it.
type gate struct {
	open chan struct{}

	// setbacks counts the requests that have shown the receiver to be overloaded, silent or gone.
	setbacks atomic.Int64
}

func newGate(width int) *gate {
	return &gate{open: make(chan struct{}, width)}
}

// pass calls post when there is room. It does not if that takes long, or if the receiver has had a setback meanwhile.
func (g *gate) pass(post func() storage.Report) (_ storage.Report, passed bool) {
	before, waited := g.setbacks.Load(), false
	select {
	case g.open <- struct{}{}:
	default:
		select {
		case g.open <- struct{}{}:
			waited = true
		case <-time.After(gatePatience):
			return storage.Report{}, false
		}
	}
	defer func() { <-g.open }()
	if waited && g.setbacks.Load() != before {
		return storage.Report{}, false
	}
	report := post()
	if isSetback(report) {
		g.setbacks.Add(1)
	}
	return report, true
}

func isSetback(report storage.Report) bool {
	return report.Hold > 0 || report.Gone || report.Attempt.Status == 0
}
