package storage

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/database/partition"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

const (
	// After a call has failed, a partition counts as down once its admission has failed too, or has taken this long.
	admissionPatience = 2 * time.Second

	// downRest is the time from an admission that has failed to the next. Meanwhile the partition's calls fail at once.
	downRest = 500 * time.Millisecond

	// anyPatience is how long a read that any partition can answer waits for one.
	anyPatience = time.Second
)

// reach is whether this process may use a partition. It may not at first, or after an outage, until the partition has caught
// up on the common settings. Otherwise it could take a key that has been revoked, or relay past a new subscription.
type reach struct {
	isAdmitted atomic.Bool
	admission  singleflight.Group

	// failure is the last one, until the partition has been admitted again.
	failure atomic.Pointer[outage]
}

type outage struct {
	err             error
	downAt, retryAt time.Time
}

// admitting marks the context of an admission's own transactions.
type admitting struct{}

// transactInPartition is transact for a partition. It returns once the others have any common setting that fn has changed.
func (s *Store) transactInPartition(ctx context.Context, access driver.Access, timeout time.Duration, fn func(*tx) error) error {
	if ctx.Value(admitting{}) == nil {
		if err := s.admit(ctx); err != nil {
			return err
		}
	}
	var last *tx
	err := s.runWithRetries(ctx, access, timeout, func(t *tx) error {
		last = t
		return fn(t)
	})
	if err != nil || !last.hasChangedCommon {
		return s.noteOutage(err)
	}
	err = sharded{s.whole()}.copyEverywhere(ctx)
	if err != nil && last.hasMadeSecret { // The caller would never see it, and to try again would make another.
		s.log.WarnContext(ctx, "a partition will get a change when it is back", "error", err)
		return nil
	}
	return err
}

// noteOutage returns any other error as it is.
func (s *Store) noteOutage(err error) error {
	if _, isNoted := errors.AsType[partitionError](err); isNoted || !isOutage(err) || errors.Is(err, errNotAtHome) {
		return err
	}
	err = partitionError{s.number(), err}
	if r := &s.member.reach; r.failure.CompareAndSwap(nil, &outage{err: err, downAt: time.Now().Add(admissionPatience)}) {
		r.isAdmitted.Store(false)
		s.beginAdmission()
	}
	return err
}

// partitionError is an outage that names its partition, so that it is not taken for one of another that has read from that.
type partitionError struct {
	in  partition.Number
	err error
}

func (e partitionError) Error() string {
	return fmt.Sprintf("partition %d: %v", e.in, e.err)
}

func (e partitionError) Unwrap() error {
	return e.err
}

// admit returns nil once the partition may be used.
func (s *Store) admit(ctx context.Context) error {
	r := &s.member.reach
	if r.isAdmitted.Load() {
		return nil
	}
	if last := r.failure.Load(); last != nil && time.Now().Before(last.retryAt) {
		return last.err
	}
	select {
	case answer := <-s.beginAdmission():
		return answer.Err
	case <-ctx.Done():
		return classify(ctx, ctx.Err())
	}
}

func (s *Store) beginAdmission() <-chan singleflight.Result {
	p, r := s.unconfined(), &s.member.reach
	return r.admission.DoChan("", func() (any, error) {
		err := p.catchUp(context.WithValue(context.Background(), admitting{}, true))
		if err != nil {
			r.failure.Store(&outage{err: err, retryAt: time.Now().Add(downRest)})
			return nil, err
		}
		r.isAdmitted.Store(true)
		r.failure.Store(nil)
		return nil, nil
	})
}

// catchUp goes on with what the partition has if the originals cannot be read, since their shard must not stop its tenants.
func (s *Store) catchUp(ctx context.Context) error {
	if err := s.begin(ctx); err != nil {
		return err
	}
	s.member.copied.Store(0) // It may have come back from a backup.
	soon, cancel := context.WithTimeout(ctx, tryPatience)
	defer cancel()
	if first := s.whole().first(); first.isDown() || first.Ping(soon) != nil {
		return nil
	}
	err := s.copyChanges(ctx)
	if failed, ok := errors.AsType[partitionError](err); ok && failed.in != s.number() {
		return nil
	}
	return err
}

// checkUp fails at once for a partition that is down, so that a caller who can go on without it need not wait. It has it tried
// again meanwhile.
func (s *Store) checkUp() error {
	last, now := s.member.reach.failure.Load(), time.Now()
	if last == nil || now.Before(last.downAt) {
		return nil
	}
	if now.After(last.retryAt) {
		s.beginAdmission()
	}
	return last.err
}

func (s *Store) isDown() bool {
	return s.checkUp() != nil
}

func (s *Store) isUp() bool {
	return !s.isDown()
}

// from goes round the partitions once.
func (s *Store) from(start partition.Number) iter.Seq[*Store] {
	return func(yield func(*Store) bool) {
		n := partition.Number(s.keyspace.count)
		for i := range n {
			if !yield(s.in((start + i) % n)) {
				return
			}
		}
	}
}

func (s *Store) randomPartition() partition.Number {
	return rand.N(partition.Number(s.keyspace.count))
}

// anyPartition is for a read of the common settings. A tenant reads from its home, so that no other shard concerns it.
func (s *Store) anyPartition() *Store {
	if !s.isSharded() || s.tenant != "" {
		return s.homeOf(s.tenant)
	}
	for p := range s.from(s.randomPartition()) {
		if !p.isDown() {
			return p
		}
	}
	return s.first()
}

// fromAny is for such a read on the path of an event. From the start on, it takes the first partition that answers soon.
func fromAny[T any](
	ctx context.Context, s *Store, start partition.Number, read func(context.Context, *Store) (T, error),
) (T, error) {
	for p := range s.from(start) {
		if p.isDown() {
			continue
		}
		bounded, cancel := context.WithTimeout(ctx, anyPatience)
		value, err := read(bounded, p)
		cancel()
		if ctx.Err() != nil || !isOutage(p.noteOutage(err)) {
			return value, err
		}
	}
	return read(ctx, s.in(start)) // They may all be slow.
}

// inEach calls the partitions side by side, and returns their answers in the same order.
func inEach[T any](partitions []*Store, call func(*Store) (T, error)) ([]T, error) {
	answers, errs := make([]T, len(partitions)), make([]error, len(partitions))
	var calls sync.WaitGroup
	for i, p := range partitions {
		calls.Go(func() { answers[i], errs[i] = call(p) })
	}
	calls.Wait()
	for _, err := range errs {
		if err != nil {
			return answers, err
		}
	}
	return answers, nil
}

// forEach is inEach for a call with no answer.
func forEach(partitions []*Store, call func(*Store) error) error {
	_, err := inEach(partitions, func(p *Store) (struct{}, error) { return struct{}{}, call(p) })
	return err
}

// thoseUp leaves out the partitions that are down, unless all are.
func thoseUp(partitions []*Store) []*Store {
	if up := slicex.Filter(partitions, (*Store).isUp); len(up) > 0 {
		return up
	}
	return partitions
}

// find returns a partition that has something as soon as one says so. If none has, it returns the first, whose own error then
// says what is missing. If one cannot be asked, it may be there, so that is an error.
func (s *Store) find(ctx context.Context, has func(*tx) (bool, error)) (*Store, error) {
	if !s.isSharded() {
		return s, nil
	}
	type answer struct {
		in  *Store
		has bool
		err error
	}
	answers := make(chan answer, s.keyspace.count)
	for _, p := range s.all() {
		go func() {
			a := answer{in: p, err: p.checkUp()}
			if a.err == nil { // To cancel the others' reads would cost each its connection.
				a.has, a.err = result(context.WithoutCancel(ctx), p.read, has)
			}
			answers <- a
		}()
	}
	var failure error
	for range s.keyspace.count {
		select {
		case a := <-answers:
			if a.err != nil {
				failure = a.err
			} else if a.has {
				return a.in, nil
			}
		case <-ctx.Done():
			return nil, classify(ctx, ctx.Err())
		}
	}
	return s.first(), failure
}
