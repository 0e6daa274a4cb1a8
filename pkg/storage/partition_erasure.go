package storage

import (
	"context"
	"time"

	"github.com/waybillhq/waybill/internal/base/slicex"
)

// An erasure is a common setting: each partition has a copy with the same id, and works through that by itself.

func mergeErasures(copies []Erasure) Erasure {
	merged := copies[0]
	for _, e := range copies[1:] {
		merged.Done, merged.FinishedAt = merged.Done && e.Done, later(merged.FinishedAt, e.FinishedAt)
		merged.Erased = Erased{
			Events: merged.Events + e.Events, Dropped: merged.Dropped + e.Dropped, Attempts: merged.Attempts + e.Attempts,
			Rejected: merged.Rejected + e.Rejected, ArchiveFiles: merged.ArchiveFiles + e.ArchiveFiles,
			Archives: union(merged.Archives, e.Archives), Subscriptions: merged.Subscriptions + e.Subscriptions,
			Keys: max(merged.Keys, e.Keys), // Each has a copy of every key.
		}
	}
	if merged.Archives = merged.Archives[:min(len(merged.Archives), MaxBatch)]; !merged.Done {
		merged.FinishedAt = time.Time{}
	}
	return merged
}

// inAllCopies takes a copy that is not there yet for one that has not finished.
func (k sharded) inAllCopies(call func(*Store) (Erasure, error)) (Erasure, error) {
	copies, err := inEach(k.store.all(), func(p *Store) (Erasure, error) {
		erasure, err := call(p)
		if p.hasCopies() {
			err = ignoring(ErrNotFound, err)
		}
		return erasure, err
	})
	return mergeErasures(copies), err
}

// Erase first brings every event home, since one that was still on its way could arrive behind its home's erasure.
func (k sharded) Erase(ctx context.Context, options ErasureOptions) (Erasure, error) {
	if err := k.bringHome(ctx); err != nil {
		return Erasure{}, err
	}
	if options.DryRun {
		return k.inAllCopies(func(p *Store) (Erasure, error) { return p.rehearseErasure(ctx, options) })
	}
	id, err := k.store.first().recordErasure(ctx, options)
	if err != nil {
		return Erasure{}, err
	}
	return k.store.ResumeErasure(ctx, id, options.Wait)
}

func (k sharded) ListErasures(ctx context.Context, options PageOptions) (Page[Erasure], error) {
	pages, err := inEach(k.store.all(), func(p *Store) (Page[Erasure], error) { return p.ListErasures(ctx, options) })
	if err != nil {
		return Page[Erasure]{}, err
	}
	byID := slicex.Map(pages, func(page Page[Erasure]) map[string]Erasure {
		return slicex.ByKey(page.Items, func(e Erasure) string { return e.ID })
	})
	return mapPage(pages[0], func(original Erasure) Erasure {
		return mergeErasures(slicex.Map(byID, func(copies map[string]Erasure) Erasure { return copies[original.ID] }))
	}), nil
}
