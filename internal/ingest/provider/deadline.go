package provider

import (
	"net/http"
	"time"
)

// deadline is how soon a sender must be answered, which is a little less than it waits.
type deadline struct {
	within time.Duration

	// marks are headers, of which each of the sender's requests has one.
	marks []string
}

// waits3s and waits5s are the deadlines of senders that wait so long, of which connecting may take a part.
func waits3s(marks ...string) deadline { return deadline{2500 * time.Millisecond, marks} }
func waits5s(marks ...string) deadline { return deadline{4 * time.Second, marks} }

// deadlines has how soon each mark's sender must be answered, by the mark's canonical name.
var deadlines = deadlinesByMark()

func deadlinesByMark() map[string]time.Duration {
	byMark := map[string]time.Duration{}
	for _, p := range providers {
		for _, mark := range p.deadline.marks {
			byMark[http.CanonicalHeaderKey(mark)] = p.deadline.within
		}
	}
	return byMark
}

// Deadline returns how soon a request must be answered, if its sender is known to give up early. It goes by the headers,
// because the source cannot be looked up when the database is slow, which is when the deadline matters.
func Deadline(header http.Header) (within time.Duration, known bool) {
	for name := range header {
		if within, known = deadlines[name]; known {
			return within, true
		}
	}
	return 0, false
}
