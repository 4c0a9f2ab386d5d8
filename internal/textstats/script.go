package textstats

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"unicode"
)

// scriptRange is some consecutive characters of the script whose position in the table's names is given.
type scriptRange struct {
	first, last rune
	script      int
}

// scriptTable is Unicode's scripts, in a form that one binary search can answer from.
type scriptTable struct {
	names  []string
	ranges []scriptRange
}

var scripts = sync.OnceValue(func() *scriptTable {
	table := &scriptTable{names: slices.Sorted(maps.Keys(unicode.Scripts))}

	for script, name := range table.names {
		if name == "Common" || name == "Inherited" {
			continue
		}

		for _, r := range unicode.Scripts[name].R16 {
			table.add(rune(r.Lo), rune(r.Hi), rune(r.Stride), script)
		}

		for _, r := range unicode.Scripts[name].R32 {
			table.add(rune(r.Lo), rune(r.Hi), rune(r.Stride), script)
		}
	}

	slices.SortFunc(table.ranges, func(a, b scriptRange) int { return cmp.Compare(a.first, b.first) })

	return table
})

func (t *scriptTable) add(first, last, stride rune, script int) {
	if stride == 1 {
		t.ranges = append(t.ranges, scriptRange{first, last, script})

		return
	}

	for r := first; r <= last; r += stride {
		t.ranges = append(t.ranges, scriptRange{r, r, script})
	}
}

// letterCounts counts a text's letters by script.
type letterCounts struct {
	table  *scriptTable
	counts []int
	latin  int

	// recent is the range of the last letter, which the next is most likely in too.
	recent scriptRange
}

func newLetterCounts() letterCounts {
	table := scripts()

	return letterCounts{table: table, counts: make([]int, len(table.names)), latin: slices.Index(table.names, "Latin")}
}

func (l *letterCounts) addLatin() { l.counts[l.latin]++ }

func (l *letterCounts) add(letter rune) {
	if letter < l.recent.first || letter > l.recent.last {
		at, _ := slices.BinarySearchFunc(l.table.ranges, letter, func(r scriptRange, letter rune) int {
			return cmp.Compare(r.last, letter)
		})

		if at == len(l.table.ranges) || letter < l.table.ranges[at].first {
			return
		}

		l.recent = l.table.ranges[at]
	}

	l.counts[l.recent.script]++
}

// takeMost returns the script with the most letters, the first by name among equals, and starts the count again.
func (l *letterCounts) takeMost() string {
	defer clear(l.counts)

	most := slices.Max(l.counts)
	if most == 0 {
		return ""
	}

	return l.table.names[slices.Index(l.counts, most)]
}
