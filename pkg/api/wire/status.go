package wire

import "time"

// Status is the answer to a health check.
type Status struct {
	Status string `json:"status"`
}

// Overview says where work is waiting.
type Overview struct {
	Total    Backlog   `json:"total" doc:"Its oldest wait leaves out the queues that are paused."`
	Queues   []Backlog `json:"queues" nullable:"false" doc:"Up to 1000 that have a backlog: first those with dead letters, then by how long they have waited."`
	Partial  bool      `json:"partial" doc:"Some queues are left out."`
	Staged   int       `json:"staged" doc:"Outbox events that are yet to be relayed, up to 10,000."`
	Rejected int       `json:"rejected" doc:"Staged rows that were set aside, up to 10,000."`
	System   *System   `json:"system,omitempty" doc:"Not for a key that has a tenant or queues."`

	Concerns      []Concern      `json:"concerns" nullable:"false" doc:"The worst 100."`
	ConcernCounts map[string]int `json:"concern_counts" doc:"All of them, by kind."`
}

// Concern is something about one queue that somebody should look at.
type Concern struct {
	Kind        string    `json:"kind" doc:"disabled, failing, held, late, dead or paused. A queue has at most one, and perhaps dead too."`
	Queue       string    `json:"queue"`
	Label       string    `json:"label" doc:"A subscription's name, or else the queue's."`
	QueueKind   string    `json:"queue_kind" enum:"source,subscription,consumer"`
	Tenant      string    `json:"tenant,omitempty"`
	Since       time.Time `json:"since"`
	Error       string    `json:"error,omitempty" doc:"The last one."`
	DeadLetters int       `json:"dead_letters,omitempty" doc:"Up to 10,000."`
	Remedy      string    `json:"remedy" doc:"In words, which may change between releases."`
}

// ConcernQuery filters the list of concerns.
type ConcernQuery struct {
	Queue string `query:"queue" doc:"A queue's name, or up to 1,000 with spaces between them."`
	Paging
}

// Backlog is the waiting work of one queue, or of all.
type Backlog struct {
	Queue             string   `json:"queue,omitempty"`
	Tenant            string   `json:"tenant,omitempty"`
	Paused            bool     `json:"paused,omitempty"`
	HeldReason        string   `json:"held_reason,omitempty"`
	Counts            Counts   `json:"counts"`
	AtLeast           []string `json:"at_least,omitempty" doc:"The states whose count stopped early."`
	OldestWaitSeconds float64  `json:"oldest_wait_seconds" doc:"How long the oldest pending delivery has been pending."`
}

// System describes the replica that answered, its schema, its reaper and the tracked tables.
type System struct {
	Version        string  `json:"version"`
	Dialect        string  `json:"dialect"`
	SchemaVersion  int64   `json:"schema_version"`
	MissingIndexes []Index `json:"missing_indexes" nullable:"false"`
	Sweeps         []Sweep `json:"sweeps" nullable:"false"`

	Tracking []TrackedTable `json:"tracking,omitempty" doc:"Up to 1000 tracked tables, those with problems first."`
}

// TrackedTable says whether a tracked table still emits what it should.
type TrackedTable struct {
	Table    string   `json:"table"`
	State    string   `json:"state" enum:"ok,changed,broken,unchecked" doc:"If broken, writes emit nothing or fail."`
	Problems []string `json:"problems,omitempty" doc:"Codes, such as triggers_missing or type_changed."`
	Detail   string   `json:"detail,omitempty"`
	Remedy   string   `json:"remedy,omitempty"`
}

// Index names an index of one of Waybill's tables.
type Index struct {
	Table   string   `json:"table"`
	Name    string   `json:"name"`
	Columns []string `json:"columns"`
}

// Sweep is one of the reaper's jobs.
type Sweep struct {
	Name          string  `json:"name"`
	BehindSeconds float64 `json:"behind_seconds" doc:"How long its oldest row has been past its retention."`
	WaitingFor    string  `json:"waiting_for,omitempty" doc:"A missing index."`
	Late          bool    `json:"late" doc:"It needs attention."`
}

// Activity holds the numbers behind the console's charts.
type Activity struct {
	Step  Duration `json:"step"`
	Steps []Step   `json:"steps" nullable:"false" doc:"Oldest first."`
}

// Step counts what happened in one interval of an [Activity].
type Step struct {
	Start             time.Time `json:"start"`
	Accepted          int64     `json:"accepted" doc:"New events."`
	Completed         int64     `json:"completed" doc:"Deliveries."`
	Failed            int64     `json:"failed" doc:"Attempts."`
	Dead              int64     `json:"dead" doc:"Deliveries."`
	OldestWaitSeconds float64   `json:"oldest_wait_seconds"`
}
