package storage

import "context"

// dbSwitch is a setting that is kept in the database, because one process that went by another value would defeat it.
type dbSwitch struct {
	name, counter string
	// off is the counter's value once it has been turned off. It is 1 while it is on.
	off int64
	// onChange, if it is set, runs in the same transaction.
	onChange func(*tx) error
}

// setSwitch writes nothing if the switch is as it should be, so every start may call it.
func (s *Store) setSwitch(ctx context.Context, sw dbSwitch, on bool) error {
	s = s.first()
	if err := s.checkUnconfined(); err != nil {
		return err
	}
	value, err := result(ctx, s.read, func(t *tx) (int64, error) { return t.counter(sw.counter) })
	if err != nil || (value == 1) == on {
		return err
	}
	return s.write(ctx, func(t *tx) error { return sw.set(t, on) })
}

func (sw dbSwitch) set(t *tx, on bool) error {
	value, word := sw.off, "off"
	if on {
		value, word = 1, "on"
		if err := t.requireFence(sw.name, 2); err != nil {
			return err
		}
	}
	if before, err := t.lockCounter(sw.counter); err != nil || (before == 1) == on {
		return err
	}
	if err := sw.store(t, value); err != nil {
		return err
	}
	return t.audit(act{action: "setting.change", target: sw.name, detail: word})
}

func (sw dbSwitch) store(t *tx, value int64) error {
	if err := t.SetCounter(t.ctx, value, sw.counter); err != nil || sw.onChange == nil {
		return err
	}
	return sw.onChange(t)
}
