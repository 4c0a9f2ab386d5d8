package llm

// Failure says why one request has no usable answer. It is never stored, so a later run asks again.
type Failure struct { //nolint:errname // It is a value in a [Result] as often as an error.
	// Reason is the one that its rows are dropped for.
	Reason string

	// Detail is one sentence for a person. It quotes neither a row nor an answer.
	Detail string

	// Complaint is the gateway's own message, if it gave one. It may quote a row, and must not be stored.
	Complaint string
}

func (f *Failure) Error() string { return f.Reason + ": " + f.Detail }

// The reasons of a [Failure].
const (
	// BadAnswer is one that could not be parsed or that its schema does not accept, also after a repair.
	BadAnswer = "bad_answer"

	// Truncated is an answer that was cut off, and Refused one that the model or a content filter would not give.
	Truncated = "truncated"
	Refused   = "refused"

	// OutOfTurns is the call of a tool where the model had to answer.
	OutOfTurns = "out_of_turns"

	// TooLong is a request that does not fit the model's context, and Rejected one that the gateway would not take for
	// any other reason of its own.
	TooLong  = "too_long"
	Rejected = "rejected"

	// Unanswered is a request that met a passing fault at each of its attempts.
	Unanswered = "unanswered"

	// OverBudget is a request that was not sent, as the role has spent what it may.
	OverBudget = "over_budget"

	// NotCached is one that was not sent, as the run is offline.
	NotCached = "not_cached"
)
