package api

import (
	"cmp"
	"fmt"
	"sync"

	"github.com/waybillhq/waybill/pkg/api/wire"
)

const defaultMaxRequests = 1000

// admission bounds the requests that are waiting for the database, and refuses one more at once. A request does not
// count while its body is arriving, so slow clients cannot use up the places.
//
// One party may fill it, as the only source of a server should be able to. A quarter as many places again are therefore
// kept for the parties that have few.
type admission struct {
	limit   int
	refusal string

	mu      sync.Mutex
	inside  int
	byParty map[string]int
}

func newAdmission(options IngestOptions) *admission {
	return admissionOf(cmp.Or(max(options.MaxRequests, 0), defaultMaxRequests), "requests are waiting for the database")
}

func admissionOf(limit int, who string) *admission {
	refusal := fmt.Sprintf("%d %s already; send this one again", limit, who)
	return &admission{limit: limit, refusal: refusal, byParty: map[string]int{}}
}

// admit makes a call for a party, such as a source, if there is a place for it.
func admit[T any](a *admission, party string, call func() (T, error)) (result T, _ error) {
	if !a.enter(party) {
		return result, newProblem(wire.CodeOverloaded, a.refusal)
	}
	defer a.leave(party)
	return call()
}

func (a *admission) enter(party string) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	hasFew := a.byParty[party] <= a.limit/20
	if over := a.inside - a.limit; over >= 0 && (!hasFew || over > a.limit/4) {
		return false
	}
	a.inside++
	a.byParty[party]++
	return true
}

func (a *admission) leave(party string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.inside--
	a.byParty[party]--
	if a.byParty[party] == 0 {
		delete(a.byParty, party)
	}
}
