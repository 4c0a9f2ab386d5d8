package engine

import "github.com/rowmill/rowmill/dag"

// smallInput bounds the input of a run that stores rows only so that a later run need not make them again. So that
// never costs a run more than about a second, or fills a disk.
const smallInput = 1 << 30

// tinyInput takes the place of smallInput for rows whose only taker stores them anyway, in a form of its own.
const tinyInput = 32 << 20

// markKept picks the operators whose rows are stored although no later stage reads them: those that cannot pass them
// on again without doing their work again.
func markKept(ordered []*step) {
	var total int64

	for _, s := range ordered {
		if source, ok := s.operators[0].shape.(*dag.Source); ok {
			total += bytesOf(source.Splits)
		}
	}

	for _, s := range ordered {
		for _, o := range s.operators {
			o.small = total <= smallInput
			o.outlet.kept = o.small && !o.private && len(o.outlet.next) > 0 && o.makesRowsAnew() &&
				(total <= tinyInput || len(o.outlet.next) > 1 || !o.outlet.next[0].prepares())
		}
	}
}

// prepares reports whether the operator is a Map whose rows are stored for the rest of its own step.
func (o *operator) prepares() bool {
	_, isMap := o.shape.(*dag.Map)

	return isMap && !o.last() && o.outlet.stored
}

func (o *operator) makesRowsAnew() bool {
	switch o.shape.(type) {
	case *dag.Source:
		return !o.step.readsDataset
	case *dag.Map:
		return o.step.holdsSecrets // its changes would be of no use, as its input does not outlive the run
	case *dag.Expand:
		return true
	default:
		return false
	}
}
