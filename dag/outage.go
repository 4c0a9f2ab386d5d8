package dag

// Outage takes the place of a [Source] that could not be reached, so that neither its rows nor its columns are known.
// It counts as one row lost to a fault, which makes the run partial.
//
// A step that would take its rows, directly or through other steps, is not planned. It publishes nothing, and the rows
// of its other inputs are lost too. A step that has it as a side input fails the run, unless it can do without: see
// [Planner.Available].
type Outage struct {
	// Cause is one sentence for a person. It is stored for good, so it must hold no credentials.
	Cause string
}

func (*Outage) shape() {}
