package driver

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
		HeldUntil         *int64
		HeldReason        *string
		AgeCheckAt        *int64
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
		Tenant    string
		Mode      *string
		CreatedAt int64
		UpdatedAt int64
	}

	// QueueUpdate is what can change in a live queue.
	QueueUpdate = struct {
		Paused            bool
		RetrySchedule     []byte
		URL               *string
		Timeout           *int64
		MaxInFlight       *int64
		RateLimit         *float64
		MaxAge            *int64
		MaxLoggedAttempts *int64
		NextClaimAt       *int64
		HeldUntil         *int64
		HeldReason        *string
		AgeCheckAt        *int64
		UpdatedAt         int64
		ID                int64
	}

	// Source is a row of waybill_sources.
	Source = struct {
		Provider                *string
		Options                 []byte
		Delay                   *int64
		Secret                  []byte
		PreviousSecret          []byte
		PreviousSecretExpiresAt *int64
		QueueID                 int64
	}

	// Subscription is a row of waybill_subscriptions.
	Subscription = struct {
		Tenant                  string
		Name                    *string
		AllTenants              bool
		Enabled                 bool
		EventTypes              []byte
		Options                 []byte
		Headers                 []byte
		Secret                  []byte
		SecretRef               *string
		PreviousSecret          []byte
		PreviousSecretRef       *string
		PreviousSecretExpiresAt *int64
		CreatedBy               string
		FailingSince            *int64
		FailedAt                *int64
		DisabledAt              *int64
		DisabledPosition        *int64
		DisabledReason          *string
		QueueID                 int64
	}

	// Route is what the relay needs to know of an enabled subscription.
	Route = struct {
		QueueID    int64
		Tenant     string
		AllTenants bool
		EventTypes []byte
		Mode       *string
	}

	// Subject is a row of waybill_subjects.
	Subject = struct {
		SubjectKey []byte
		Latest     bool
		Joins      int64
	}

	// LineHead is a subject's first delivery, or 0 if it has none.
	LineHead = struct {
		SubjectKey []byte
		DeliveryID int64
	}

	// Stop is a queue on the tour. FirstPending is 0 unless the queue is the sender's to work on, and has work.
	Stop = struct {
		ID           int64
		HeldUntil    *int64
		NextClaimAt  *int64
		FirstPending int64
	}

	// Pulse is one look for every kind of background work. A field is 0 if there is none of its kind.
	Pulse = struct {
		TakenAt      int64
		LastStaged   int64
		NextDue      int64
		NextExpiry   int64
		NextReview   int64
		NextAgeCheck int64
		LastPending  int64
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
		Tenant   string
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
		ReplayOf     *int64
		ReplayedBy   *int64
		DeadLetterIn *int64
		SubjectKey   []byte
		ReviewAt     *int64
	}

	// NewDelivery is what a delivery starts with.
	NewDelivery = struct {
		QueueID    int64
		EventID    int64
		State      string
		EventSize  int64
		CreatedAt  int64
		DueAt      int64
		ReplayOf   *int64
		SubjectKey []byte
		ReviewAt   *int64
	}

	// Candidate is what a claim needs to know of a delivery.
	Candidate = struct {
		ID        int64
		EventID   int64
		Attempts  int64
		EventSize int64
		CreatedAt int64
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
		Source    string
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

	// RejectedKey is Rejected with the key that the row had.
	RejectedKey = struct {
		ID             int64
		Reason         string
		RejectedAt     int64
		IdempotencyKey *string
	}

	// EventLabels is what a search shows of an event.
	EventLabels = struct {
		ID             int64
		PublicID       []byte
		Position       *int64
		Type           string
		Tenant         string
		Subject        string
		Source         string
		IdempotencyKey string
		Size           int64
		CreatedAt      int64
	}

	// QueueCount is how many deliveries of one queue were read, and the earliest of their due times.
	QueueCount = struct {
		QueueID    int64
		Deliveries int64
		Earliest   int64
	}

	// Key is a row of waybill_api_keys.
	Key = struct {
		ID        int64
		Name      string
		Hash      []byte
		Hint      string
		Scopes    string
		Tenant    *string
		CreatedAt int64
		UsedAt    *int64
		RevokedAt *int64
	}

	// NewKey is what a key starts with.
	NewKey = struct {
		Name      string
		Hash      []byte
		Hint      string
		Scopes    string
		Tenant    *string
		CreatedAt int64
	}
)
