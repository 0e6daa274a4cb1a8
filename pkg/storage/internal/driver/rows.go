package driver

import "github.com/waybillhq/waybill/internal/slicex"

// These are aliases of unnamed structs. The matching type that sqlc generates for each dialect is therefore assignable
// to them, but only while it has the same fields in the same order. pkg/schema/postgres describes the columns.
type (
	// Queue is a row of waybill_queues.
	Queue = struct {
		ID                int64
		Name              string
		LiveName          *string
		Kind              string
		Tenant            string
		Paused            bool
		Mode              *string
		RetrySchedule     []byte
		URL               *string
		Timeout           *int64
		MaxInFlight       *int64
		RateLimit         *float64
		MaxAge            *int64
		MaxLoggedAttempts *int64
		NextClaimAt       *int64
		CreatedAt         int64
		UpdatedAt         int64
		DeletedAt         *int64
		SweepAt           *int64
	}

	// NewQueue is what a queue starts with.
	NewQueue = struct {
		Name      string
		LiveName  *string
		Kind      string
		CreatedAt int64
		UpdatedAt int64
	}

	// Source is a row of waybill_sources.
	Source = struct {
		QueueID                 int64
		Provider                *string
		Options                 []byte
		Delay                   *int64
		Secret                  []byte
		PreviousSecret          []byte
		PreviousSecretExpiresAt *int64
	}

	// Event is a row of waybill_events.
	Event = struct {
		ID             int64
		PublicID       []byte
		Position       *int64
		Type           string
		Tenant         string
		Subject        string
		Source         string
		Actor          string
		IdempotencyKey string
		ContentType    string
		OccurredAt     *int64
		CreatedAt      int64
		Size           int64
		Metadata       []byte
		Headers        []byte
		Payload        []byte
	}

	// EventHead is the part of an event that is cheap to read.
	EventHead = struct {
		ID       int64
		PublicID []byte
		Type     string
		Subject  string
	}

	// Delivery is a row of waybill_deliveries.
	Delivery = struct {
		ID           int64
		QueueID      int64
		EventID      int64
		State        string
		Attempts     int64
		LeaseToken   int64
		EventSize    int64
		CreatedAt    int64
		DueAt        int64
		ReplayedBy   *int64
		DeadLetterIn *int64
		SubjectKey   []byte
		UnblockAt    *int64
	}

	// NewDelivery is what a delivery starts with.
	NewDelivery = struct {
		QueueID   int64
		EventID   int64
		State     string
		EventSize int64
		CreatedAt int64
		DueAt     int64
	}

	// Candidate is what a claim needs to know of a delivery.
	Candidate = struct {
		ID        int64
		EventID   int64
		Attempts  int64
		EventSize int64
	}

	// DeliveryPage selects deliveries in (queue, created_at, id) order.
	DeliveryPage = struct {
		State      string
		AfterQueue int64
		AfterTime  int64
		AfterID    int64
		LastQueue  int64
		Limit      int32
	}

	// DeadLetterPage is a DeliveryPage of the dead letters that have not been replayed.
	DeadLetterPage = struct {
		AfterQueue *int64
		AfterTime  int64
		AfterID    int64
		LastQueue  *int64
		Limit      int32
	}

	// Attempt is a row of waybill_attempts.
	Attempt = struct {
		ID         int64
		DeliveryID int64
		QueueID    int64
		Number     int64
		Outcome    string
		Error      string
		Status     *int64
		Duration   *int64
		Response   []byte
		CreatedAt  int64
	}

	// Removal is a row of waybill_removals.
	Removal = struct {
		DeliveryID int64
		EventID    int64
		EventSize  int64
	}

	// Consumer is a row of waybill_consumers.
	Consumer = struct {
		EventTypes      []byte
		MaxAttempts     *int64
		MaxBackoff      *int64
		Position        int64
		LeaseToken      int64
		DueAt           int64
		HandedCount     int64
		HandedPosition  int64
		ScannedPosition int64
		RedriveID       *int64
		AckedToken      int64
		Attempts        int64
		LastError       *string
		SinglyUntil     int64
		SeenAt          int64
		Missed          int64
		QueueID         int64
	}

	// LogEntry is what choosing among outbox events needs to know of one.
	LogEntry = struct {
		ID        int64
		Position  *int64
		Type      string
		Tenant    string
		Subject   string
		Size      int64
		CreatedAt int64
	}

	// StagedSize is what the relay reads of a staged row before it decides to load it.
	StagedSize = struct {
		ID      int64
		Checked bool
		Size    int64
	}

	// Staged is a row of waybill_outbox. Its times are text, since on SQLite they can be anything.
	Staged = struct {
		ID             int64
		PublicID       []byte
		Type           string
		Payload        *string
		PayloadBytes   []byte
		HasBytes       bool
		ContentType    *string
		Tenant         *string
		Subject        *string
		IdempotencyKey *string
		Source         *string
		Actor          *string
		Metadata       *string
		OccurredAt     string
		OccurredMicros string
	}

	// Rejected is what is listed of a row of waybill_rejected.
	Rejected = struct {
		ID         int64
		Reason     string
		RejectedAt int64
	}
)

// Queues converts a generated query's result.
func Queues[T ~Queue](rows []T, err error) ([]Queue, error) {
	return slicex.Map(rows, func(row T) Queue { return row }), err
}

// Sources converts a generated query's result.
func Sources[T ~Source](rows []T, err error) ([]Source, error) {
	return slicex.Map(rows, func(row T) Source { return row }), err
}

// Events converts a generated query's result.
func Events[T ~Event](rows []T, err error) ([]Event, error) {
	return slicex.Map(rows, func(row T) Event { return row }), err
}

// EventHeads converts a generated query's result.
func EventHeads[T ~EventHead](rows []T, err error) ([]EventHead, error) {
	return slicex.Map(rows, func(row T) EventHead { return row }), err
}

// Deliveries converts a generated query's result.
func Deliveries[T ~Delivery](rows []T, err error) ([]Delivery, error) {
	return slicex.Map(rows, func(row T) Delivery { return row }), err
}

// Candidates converts a generated query's result.
func Candidates[T ~Candidate](rows []T, err error) ([]Candidate, error) {
	return slicex.Map(rows, func(row T) Candidate { return row }), err
}

// Attempts converts a generated query's result.
func Attempts[T ~Attempt](rows []T, err error) ([]Attempt, error) {
	return slicex.Map(rows, func(row T) Attempt { return row }), err
}

// Removals converts a generated query's result.
func Removals[T ~Removal](rows []T, err error) ([]Removal, error) {
	return slicex.Map(rows, func(row T) Removal { return row }), err
}

// Consumers converts a generated query's result.
func Consumers[T ~Consumer](rows []T, err error) ([]Consumer, error) {
	return slicex.Map(rows, func(row T) Consumer { return row }), err
}

// LogEntries converts a generated query's result.
func LogEntries[T ~LogEntry](rows []T, err error) ([]LogEntry, error) {
	return slicex.Map(rows, func(row T) LogEntry { return row }), err
}

// StagedSizes converts a generated query's result.
func StagedSizes[T ~StagedSize](rows []T, err error) ([]StagedSize, error) {
	return slicex.Map(rows, func(row T) StagedSize { return row }), err
}

// StagedRows converts a generated query's result.
func StagedRows[T ~Staged](rows []T, err error) ([]Staged, error) {
	return slicex.Map(rows, func(row T) Staged { return row }), err
}

// RejectedRows converts a generated query's result.
func RejectedRows[T ~Rejected](rows []T, err error) ([]Rejected, error) {
	return slicex.Map(rows, func(row T) Rejected { return row }), err
}
