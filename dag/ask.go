package dag

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow"
)

// Ask gives each row what a model says of it. Its step must take a model from [Planner.Model].
//
// The rows wait on disk while their questions are out, so a slow answer holds up no other, and memory does not grow
// with their number. Apply then sees them again, in order, each with its answer.
type Ask struct {
	// Schema, Reads and Prepare are as in [Map]. The last two cover both functions here.
	Schema  *arrow.Schema
	Reads   []string
	Prepare func(ctx context.Context) error

	// Replaces names any columns of the input that Apply gives new values.
	Replaces []string

	// Pose puts each row into exactly one question, or drops it.
	Pose func(ctx context.Context, in Batch, out Questions) error

	// Apply is as in [Map]. It is given only the rows that were answered, and each one's Note is its answer.
	Apply func(ctx context.Context, in PlacedBatch) (arrow.RecordBatch, error)

	// MostCalls, if above 1, says that a question may take up to so many requests in turn. Estimates say so.
	MostCalls int
}

func (*Ask) shape() {}

// Questions takes the questions of an [Ask].
type Questions interface {
	// Ask has answer called on a goroutine of its own, and waits only while the model has its hands full. An error from
	// it must end Pose.
	//
	// Answer returns one for each of the rows. It outlives Pose, so it must not use the [Batch]. If its error is an
	// *llm.Failure, the rows are dropped for that; any other fails the run. After a fault, a later run asks again.
	Ask(rows []int, answer func(ctx context.Context) ([]Answer, error)) error
}

// Answer is what a row gets of a question: a note for Apply, unless it is dropped.
type Answer struct {
	Note []byte
	Drop *Drop
}
