package svix

// Report says what an import has done or, after a dry run, would do. It holds no secret, header value or URL.
type Report struct {
	DryRun       bool          `json:"dry_run"`
	EventTypes   []EventType   `json:"event_types"`
	Applications []Application `json:"applications"`
	Endpoints    []Endpoint    `json:"endpoints"`
}

// Action is what became of an event type or an endpoint.
type Action string

// The actions.
const (
	Created   Action = "created"
	Changed   Action = "changed"
	Unchanged Action = "unchanged"
	Failed    Action = "failed"
)

// Remarks are sentences about one thing.
type Remarks struct {
	// Problems need somebody to act. Notes do not.
	Problems []string `json:"problems,omitempty"`
	Notes    []string `json:"notes,omitempty"`
}

// Outcome is what event types and endpoints have in common.
type Outcome struct {
	Action Action `json:"action"`

	// Changes name the members that were changed.
	Changes []string `json:"changes,omitempty"`
	Remarks
}

func (o *Outcome) fail(err error) {
	o.Action, o.Changes, o.Problems = Failed, nil, append(o.Problems, err.Error())
}

func (o *Outcome) setChanges(members []string) {
	o.Action, o.Changes = Unchanged, members
	if len(members) > 0 {
		o.Action = Changed
	}
}

// EventType is the outcome for one entry of the catalogue.
type EventType struct {
	Name string `json:"name"`
	Outcome
}

// Application says which tenant an application has become.
type Application struct {
	ID     string `json:"id"`
	Name   string `json:"name"`
	Tenant string `json:"tenant"`
	Remarks
}

// Endpoint says which subscription an endpoint has become.
type Endpoint struct {
	ID          string `json:"id"`
	Application string `json:"application"`
	Tenant      string `json:"tenant"`
	Name        string `json:"name"`

	// Subscription is its id. It is empty if there is none yet.
	Subscription string `json:"subscription,omitempty"`
	Enabled      bool   `json:"enabled"`
	Outcome
}

// Subject is the remarks on one thing, with a label for people.
type Subject struct {
	Label string
	Remarks
}

// Subjects returns every thing in the report.
func (r Report) Subjects() (subjects []Subject) {
	for _, t := range r.EventTypes {
		subjects = append(subjects, Subject{"event type " + t.Name, t.Remarks})
	}
	for _, app := range r.Applications {
		subjects = append(subjects, Subject{"application " + app.Tenant, app.Remarks})
	}
	for _, e := range r.Endpoints {
		label := "endpoint " + e.Tenant + "/" + e.Name
		if e.Subscription != "" {
			label += " (" + e.Subscription + ")"
		}
		subjects = append(subjects, Subject{label, e.Remarks})
	}
	return subjects
}
