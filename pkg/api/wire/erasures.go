package wire

import "time"

// ErasureOptions choose the events to erase. All that are given must match. An empty Subject or Event is refused.
type ErasureOptions struct {
	Tenant  *string `json:"tenant,omitempty" nullable:"true" doc:"Alone, it also erases the tenant's name from what it has left behind."`
	Subject *string `json:"subject,omitempty" nullable:"true" doc:"With no tenant, it means the events that have none, such as webhooks and jobs."`
	Event   *string `json:"event,omitempty" nullable:"true" doc:"An event's id."`
	Note    string  `json:"note,omitempty" doc:"It is kept, so it must not name the person."`
	DryRun  bool    `json:"dry_run,omitempty" doc:"Only count."`
}

// UnmarshalJSON reads null as empty, so that a subject which has gone missing cannot erase a whole tenant.
func (o *ErasureOptions) UnmarshalJSON(text []byte) error {
	type withoutMethods ErasureOptions
	return unmarshalNullAsZero(text, (*withoutMethods)(o))
}

// Erasure is how far one has got. It does not say whose events it has erased.
type Erasure struct {
	ID         string    `json:"id,omitempty" doc:"A dry run has none."`
	Note       string    `json:"note,omitempty"`
	Done       bool      `json:"done" doc:"If not, the reaper goes on with it. A dry run that is not done has counted only a part."`
	CreatedAt  time.Time `json:"created_at"`
	FinishedAt time.Time `json:"finished_at,omitzero"`

	Events   int64 `json:"events" doc:"They have become markers."`
	Dropped  int64 `json:"dropped" doc:"Their unfinished deliveries."`
	Attempts int64 `json:"attempts" doc:"Records that have lost their errors and responses."`
	Rejected int64 `json:"rejected" doc:"Rows that had been set aside, and are gone."`

	ArchiveFiles int64    `json:"archive_files" doc:"The files of the archive that still hold its data."`
	Archives     []string `json:"archives,omitempty" doc:"The first 1,000 of them. A list leaves this out."`

	Subscriptions int64 `json:"subscriptions,omitempty" doc:"Those that a whole tenant still has. Delete them, and erase again."`
	Keys          int64 `json:"keys,omitempty" doc:"Likewise; revoke them."`
}
