package jinja

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// global returns what a name means if the caller gives it no value.
func global(name string) Value {
	switch name {
	case "range":
		return object(kindFunction, define(name, "start stop? step? /", newRange))
	case "dict":
		return object(kindFunction, define(name, "*", newDictFrom))
	case "namespace":
		return object(kindFunction, define(name, "*", newNamespace))
	case "raise_exception":
		return object(kindFunction, define(name, "message", raise))
	case "strftime_now":
		return object(kindFunction, define(name, "format", formatNow))
	case "cycler", "joiner", "lipsum":
		return object(kindFunction, refusing("function", name))
	}

	return undefined(name)
}

func raise(r *Renderer, _ Value, a arguments) Value {
	panic(failure{cause: r.str(a.at(0)).withheld()})
}

func newRange(r *Renderer, _ Value, a arguments) Value {
	start, stop, step := Int(0), a.at(0), a.at(2).or(Int(1))
	if len(a.values) > 1 {
		start, stop = a.at(0), a.at(1)
	}
	first, end, stride := start.mustInt(), stop.mustInt(), step.mustInt()
	if stride == 0 || !start.isSmall() || !stop.isSmall() || !step.isSmall() {
		fail("range needs a step other than zero, and numbers of at most 32 bits")
	}

	count := max(0, (end-first+stride-1)/stride)
	if stride < 0 {
		count = max(0, (first-end-stride-1)/-stride)
	}
	if count > maxRange {
		fail("a range has at most %d items", maxRange)
	}

	origin := Int(0).derivedFrom(start).derivedFrom(step)
	if stride == 1 && first >= 0 && first+count <= maxRange && origin.from == 0 {
		for len(r.counts) < first+count {
			r.counts = append(r.counts, integer(len(r.counts)))
		}

		return sharing(kindRange, r.counts[first:first+count])
	}

	r.spend(count / itemsPerStep)
	items := make([]Value, count)
	for i := range items {
		items[i] = integer(first + i*stride).derivedFrom(origin)
	}

	return sharing(kindRange, items)
}

// newDictFrom is Python's dict.
func newDictFrom(r *Renderer, _ Value, a arguments) Value {
	var pairs []Value

	switch given := a.positional(); {
	case len(given) == 0:
	case len(given) > 1 || given[0].tag == kindUndefined:
		fail("a dict is made of keywords, and of at most one dict or list of pairs")
	case given[0].kind() == kindDict:
		pairs = slices.Clone(given[0].pairs())
	default:
		for _, item := range r.collect(given[0]) {
			pair := r.collect(item)
			if len(pair) != 2 {
				fail("a dict is made of pairs")
			}
			pairs = append(pairs, pair...)
		}
	}

	for i, keyword := range a.keywords {
		pairs = append(pairs, keyword, a.named()[i])
	}

	return r.dictOf(pairs)
}

func newNamespace(r *Renderer, _ Value, a arguments) Value {
	n := &namespace{fields: make([]Entry, 0, len(a.values))}

	if len(a.positional()) == 0 {
		for i, keyword := range a.keywords {
			n.set(keyword.text(), a.values[i])
		}
	} else {
		for pair := range slices.Chunk(newDictFrom(r, Value{}, a).pairs(), 2) {
			n.set(pair[0].mustText(), pair[1])
		}
	}

	return object(kindNamespace|live, n)
}

// formatNow is strftime in the C locale, of a time without a zone.
func formatNow(r *Renderer, _ Value, a arguments) Value {
	format, mark := a.at(0), r.out.len()
	text := format.mustText()
	r.spend(len(text))

	for {
		before, rest, found := strings.Cut(text, "%")
		done := int(format.n) - len(text)
		if r.out.part(format, done, done+len(before)); !found {
			return r.cut(mark)
		}

		rest, bare := strings.CutPrefix(rest, "-")
		if rest == "" {
			unsupported("a time format that ends in %%")
		}
		r.out.own(timeField(r.now, rest[0], bare))
		text = rest[1:]
	}
}

// timeField gives the text of one directive; bare leaves out the padding of a number.
func timeField(t time.Time, directive byte, bare bool) string {
	const named, numbered = "aAbhBpcDxFRTX%ntzZ", "YymdHIMSjwue"

	if i := strings.IndexByte(named, directive); i >= 0 && !bare {
		return t.Format([...]string{
			"Mon", "Monday", "Jan", "Jan", "January", "PM", time.ANSIC, "01/02/06", "01/02/06", time.DateOnly, "15:04",
			time.TimeOnly, time.TimeOnly, "%", "\n", "\t", "", "",
		}[i])
	}

	i := strings.IndexByte(numbered, directive)
	if i < 0 {
		unsupported("that directive of a time format")
	}

	n := [...]int{
		t.Year(), t.Year() % 100, int(t.Month()), t.Day(), t.Hour(), (t.Hour()+11)%12 + 1, t.Minute(), t.Second(),
		t.YearDay(), int(t.Weekday()), int(t.Weekday()+6)%7 + 1, t.Day(),
	}[i]

	switch {
	case bare || strings.IndexByte("Ywu", directive) >= 0:
		return fmt.Sprint(n)
	case directive == 'j':
		return fmt.Sprintf("%03d", n)
	case directive == 'e':
		return fmt.Sprintf("%2d", n)
	}

	return fmt.Sprintf("%02d", n)
}
