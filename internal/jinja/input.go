package jinja

import (
	"math"
	"slices"
)

// A template may use a field to gather text or items, so the bytes of old values that a trace keeps for it are bounded.
// Most loops resume near their end, and so the bound starts low, and grows each time that it has proved too low.
const (
	minKept = 2 << 20
	maxKept = 32 << 20
)

// An input is something outside a trace that its iterations read or write: the list that it runs over, an outer
// variable, or a field of the namespace in one. The methods that note a need do nothing on a nil input.
type input struct {
	trace  *trace
	slot   int
	field  string   // "" for the variable itself
	fields []*input // of the variable's namespace
	search *search  // if set, the input is its last match
	value  Value    // as the loop found it
	needs  []need   // each is stricter than the one before

	writes  []write // once there is one, reading the field tells nothing about the outside
	dropped int     // how many of the first writes have lost their values
	kept    int     // the weight of the others
	room    int     // for that weight, or 0 for minKept
}

// A need is what a new value must be like for all iterations up to one to get the answers that they got.
type need struct {
	iteration int
	all       bool  // it must be the same
	items     int   // this many leading items must be the same
	low, high int64 // bounds of its length, or of itself if it is an integer
}

type write struct {
	iteration int
	value     Value
}

// tighten returns the need of the running iteration.
func (in *input) tighten() *need {
	iteration, last := len(in.trace.ends), len(in.needs)-1

	switch {
	case last < 0:
		in.needs = append(in.needs, need{low: math.MinInt32, high: math.MaxInt32})
	case in.needs[last].iteration < iteration && !in.needs[last].all:
		in.needs = append(in.needs, in.needs[last])
	default:
		return &in.needs[last]
	}
	in.needs[last+1].iteration = iteration

	return &in.needs[last+1]
}

func (in *input) needAll() {
	if in != nil {
		in.tighten().all = true
	}
}

// needOrder notes that the input's length, or the integer that it is, was compared with a number.
func (in *input) needOrder(other int64) {
	if in == nil {
		return
	}

	switch n := in.tighten(); {
	case in.value.n < other:
		n.high = min(n.high, other-1)
	case in.value.n > other:
		n.low = max(n.low, other+1)
	default:
		n.low, n.high = other, other
	}
}

func (in *input) needLength() {
	if in != nil {
		in.needOrder(in.value.n)
	}
}

// needItem notes that an item was read, or found not to be there.
func (in *input) needItem(index int) {
	if in == nil {
		return
	}

	if n := in.tighten(); index < int(in.value.n) {
		n.items = max(n.items, index+1)
	} else {
		n.high = min(n.high, int64(index))
	}
}

// needThisRender notes that the running iteration depends on state that no checkpoint holds.
func (in *input) needThisRender() {
	if in != nil {
		in.trace.spoil()
	}
}

// renew takes the input's value in a new render, and says how many iterations, up to count, it leaves as they were.
func (in *input) renew(v Value, count int) int {
	old := in.value
	in.value = v

	needs := in.needs
	for len(needs) > 0 && (count == 0 || needs[len(needs)-1].iteration >= count) {
		needs = needs[:len(needs)-1]
	}
	if len(needs) == 0 {
		return count
	}

	shared := sharedItems(old, v, needs[len(needs)-1].items)
	for _, n := range slices.Backward(needs) {
		if n.all && same(old, v) || !n.all && old.tag == v.tag && n.items <= shared && n.low <= v.n && v.n <= n.high {
			break
		}
		count = n.iteration
	}

	return count
}

func (in *input) noteWrite(v Value) {
	if in == nil {
		return
	}
	if v.tag&live != 0 {
		in.trace.spoil()
	}

	iteration := len(in.trace.ends)
	in.forgetWrites(iteration)
	in.writes = append(in.writes, write{iteration, v})

	for in.kept += weight(v); in.kept > max(in.room, minKept) && in.dropped < len(in.writes)-1; in.dropped++ {
		in.kept -= weight(in.writes[in.dropped].value)
		in.writes[in.dropped].value = Value{}
	}
}

func weight(v Value) int {
	const bytesPerItem = 24

	switch {
	case v.isString():
		return int(v.n)
	case v.isCollection():
		return int(v.n) * bytesPerItem
	}

	return 0
}

func (in *input) forgetWrites(from int) {
	for last := len(in.writes) - 1; last >= 0 && in.writes[last].iteration >= from; last-- {
		in.kept -= weight(in.writes[last].value)
		in.writes[last] = write{}
		in.writes, in.dropped = in.writes[:last], min(in.dropped, last)
	}
}

// rewind forgets all iterations from one on, and says whether the latest write before them still has its value.
func (in *input) rewind(count int) bool {
	for len(in.needs) > 0 && in.needs[len(in.needs)-1].iteration >= count {
		in.needs = in.needs[:len(in.needs)-1]
	}
	in.forgetWrites(count)

	if len(in.writes) == 0 || in.dropped < len(in.writes) {
		return true
	}
	in.room = min(4*max(in.room, minKept), maxKept)

	return false
}

// sharedItems says how many leading items, up to a limit, two sequences have in common. For two prefixes of one slice
// that takes no time.
func sharedItems(a, b Value, limit int) int {
	if !a.isSequence() || !b.isSequence() {
		return 0
	}

	limit = min(limit, int(a.n), int(b.n))
	if a.p == b.p && a.tag&live == 0 {
		return limit
	}

	older, newer := a.items(), b.items()
	for i := range limit {
		if !same(older[i], newer[i]) {
			return i
		}
	}

	return limit
}

// same says whether no template can tell two values apart. In doubt it says no.
func same(a, b Value) bool {
	effort := 1 << 16
	return a.tag&live == 0 && (a == b || alike(a, b, &effort))
}

// alike compares contents, which may be huge if a template has nested a list in itself again and again.
func alike(a, b Value, effort *int) bool {
	switch *effort--; {
	case a == b:
		return true
	case *effort < 0 || a.tag != b.tag || a.from != b.from || a.n != b.n:
		return false
	case a.tag&mixed != 0:
		return a.text() == b.text() && slices.Equal(as[mixedString](a).spans, as[mixedString](b).spans)
	case a.isString() || a.tag == kindUndefined:
		return a.text() == b.text()
	case a.isSequence():
		return slices.EqualFunc(a.items(), b.items(), func(x, y Value) bool { return alike(x, y, effort) })
	case a.isCollection():
		return slices.EqualFunc(a.pairs(), b.pairs(), func(x, y Value) bool { return alike(x, y, effort) })
	}

	return false
}
