package erasure

import "slices"

// modelled returns the shard's part of [lake.Lineage.Modelled].
func (s *shard) modelled() map[string][]string {
	for _, o := range s.origins {
		if its := o.run.lineage.Modelled[s.of.Name]; its != nil {
			return its
		}
	}

	return nil
}

// telling returns the columns that stand for those which a condition has read, and all by which a row of the shard is
// known again.
//
// A model need not repeat itself, and must not be asked about an erased row. So what was made by one or below one is
// left out. Only if it is needed to tell that a row would match, and the shard lacks what it comes of, does it stay.
func (s *shard) telling(read []string) (key, whole []string) {
	modelled := s.modelled()

	isEarly := func(name string) bool {
		_, late := modelled[name]

		return !late && s.has(name) && name != idColumn && name != trajectoryColumn
	}

	standIns := func(name string) []string {
		if from := modelled[name]; len(from) > 0 && len(having(from, isEarly)) == len(from) {
			return from
		}

		return []string{name}
	}

	for _, name := range read {
		key = append(key, standIns(name)...)
	}

	for _, column := range s.of.Columns {
		_, late := modelled[column.Name]

		// Without a condition to go by, any column may be the one that tells two rows apart.
		needed := slices.Contains(key, column.Name) || read == nil && slices.Contains(standIns(column.Name), column.Name)
		if isEarly(column.Name) || late && needed && column.Name != idColumn {
			whole = append(whole, column.Name)
		}
	}

	return slices.Compact(slices.Sorted(slices.Values(key))), whole
}
