package wire

// The values of [Problem.Code] and [Result.Code]. Each keeps its meaning and its status in every release. A newer
// server may have more, so go by the status of a code that is not here.
const (
	// CodeMalformed (400) is a body that cannot be read or parsed, or a webhook that lacks a header.
	CodeMalformed = "malformed"

	// CodeBadToken (401) is a token that is missing, unknown, revoked or expired.
	CodeBadToken = "bad_token"

	// CodeBadSignature (401) is a webhook that does not verify.
	CodeBadSignature = "bad_signature"

	// CodeForbidden (403) is a request that the key's scopes or tenant rule out.
	CodeForbidden = "forbidden"

	// CodeNotFound (404) is a thing that does not exist, or that is another tenant's.
	CodeNotFound = "not_found"

	// CodeNoRoute (404) is a path that this port of this replica does not serve.
	CodeNoRoute = "no_route"

	// CodeMethodNotAllowed (405) is a method that the path does not take.
	CodeMethodNotAllowed = "method_not_allowed"

	// CodeTooSlow (408) is a body that arrived too slowly.
	CodeTooSlow = "too_slow"

	// CodeConflict (409) is a request that the present state rules out, or a name that is taken.
	CodeConflict = "conflict"

	// CodeLeaseLost (409) is a lease that has expired or been used, so somebody else may do the work.
	CodeLeaseLost = "lease_lost"

	// CodeAlreadyCompleted (409) is a delivery that was completed with this very token, so the work is recorded.
	CodeAlreadyCompleted = "already_completed"

	// CodeTooLarge (413) is a body or a payload over its limit.
	CodeTooLarge = "too_large"

	// CodeUnsupportedMediaType (415) is a CloudEvent in a format other than JSON.
	CodeUnsupportedMediaType = "unsupported_media_type"

	// CodeUnsupportedEncoding (415) is a Content-Encoding other than gzip and deflate.
	CodeUnsupportedEncoding = "unsupported_encoding"

	// CodeInvalid (422) is a request that breaks a rule or a limit.
	CodeInvalid = "invalid"

	// CodeRateLimited (429) is a request of a tenant that is over its rate. Nothing was changed.
	CodeRateLimited = "rate_limited"

	// CodeInternal (500) is a fault of the server.
	CodeInternal = "internal"

	// CodeUnavailable (503) is a database that cannot be used at the moment. The change may have been made.
	CodeUnavailable = "unavailable"

	// CodeOverloaded (503) is a request for which there was no place or no memory. Nothing was changed.
	CodeOverloaded = "overloaded"

	// CodeLocked (503) is something that another transaction holds for the moment. A lease is not lost by it.
	CodeLocked = "locked"

	// CodeStarting (503) is a server that is waiting for its database or its schema.
	CodeStarting = "starting"

	// CodeShuttingDown (503) is a server that has been told to stop.
	CodeShuttingDown = "shutting_down"
)
