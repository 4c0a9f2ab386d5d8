package engine

import "github.com/rowmill/rowmill/dag"

// reappliedPort lists parts that are not stored, each with the task that makes it.
const reappliedPort = "reapplied"

// hold has a Select's input wait on disk, and returns its port. That has one part for each task that brought rows,
// which is what places refer to. The parts are those of the operators above, so the rows are stored only once.
func hold(o *operator, summarizing *stage) port {
	switch from := o.inputs[0]; {
	case from.outlet.stage != summarizing:
		summarizing.holds = o.port("held")

		return summarizing.holds
	case from.cheapToReapply():
		from.outlet.reapplied = true

		return from.port(reappliedPort)
	default:
		from.outlet.stored = true

		return from.port(rowsPort)
	}
}

// cheapToReapply reports whether the operator is a Select that only picks among stored rows. A second copy of what it
// keeps would take as much disk again. One that asks a model might pick others the next time.
func (o *operator) cheapToReapply() bool {
	shape, selects := o.shape.(*dag.Select)

	return selects && shape.Schema == nil && shape.Prepare == nil && !o.step.asks() &&
		o.outlet.stage.parts[0] != o.inputs[0].port(reappliedPort)
}

// scanHeld reads the task's part of the input that an operator holds.
func (w *work) scanHeld(o *operator, visit pipe) error {
	madeBy := w.task.Part.MadeBy
	if madeBy == nil {
		return w.scanPart(o.in, visit)
	}

	// A work without an attempt writes nothing, and its counts go nowhere.
	from, again := o.inputs[0], w.crew.newWork(w.job)
	again.task = *madeBy

	return again.applySelect(from, from.shape.(*dag.Select), again.sifting(from, visit))
}
