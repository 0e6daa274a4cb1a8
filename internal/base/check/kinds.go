package check

import "errors"

// The kinds of error on which a worker acts, whether the store or the HTTP API reports them. Package storage documents
// them.
var (
	ErrLeaseLost        = errors.New("lease lost")
	ErrAlreadyCompleted = Errorf(ErrLeaseLost, "already completed")
	ErrLocked           = errors.New("locked")
	ErrUnavailable      = errors.New("database unavailable")
)
