package assembly

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/rowmill/rowmill/internal/counted"
	"github.com/rowmill/rowmill/internal/redact"
	"github.com/rowmill/rowmill/internal/span"
)

// link is where a span stands in its trace.
type link struct {
	id, parent string
	start      int64
}

// orphanDepth is the depth given to a span whose parent is missing: the least that it can have beside a root.
const orphanDepth = 2

// depthsOf returns how far each of a trace's different spans is from the root.
func depthsOf(links []link) []int {
	byID := make(map[string]int, len(links))
	for i, l := range links {
		byID[l.id] = i
	}

	children, depths := map[int][]int{}, make([]int, len(links))

	var queue []int

	for i, l := range links {
		if parent, found := byID[l.parent]; found {
			// Spans whose parents run in a circle are never reached, and stay last.
			children[parent], depths[i] = append(children[parent], i), len(links)+orphanDepth
		} else if queue = append(queue, i); l.parent != "" {
			depths[i] = orphanDepth
		}
	}

	for ; len(queue) > 0; queue = queue[1:] {
		for _, child := range children[queue[0]] {
			depths[child], queue = depths[queue[0]]+1, append(queue, child)
		}
	}

	return depths
}

// nearestRootFirst returns the positions of a trace's different spans by depth, then by start.
func nearestRootFirst(links []link) []int {
	depths, order := depthsOf(links), make([]int, len(links))
	for i := range order {
		order[i] = i
	}

	slices.SortFunc(order, func(a, b int) int {
		return cmp.Or(
			cmp.Compare(depths[a], depths[b]), cmp.Compare(links[a].start, links[b].start),
			strings.Compare(links[a].id, links[b].id))
	})

	return order
}

// trajectoryID returns the id of the run that a trace is part of.
func (v *values) trajectoryID(traceID string) string {
	kind, id := "trace", traceID

	// Redaction makes different ids alike, so what it touched must not join traces.
	if task := cmp.Or(v[taskRunID], v[taskID]); task != "" && !redact.Marked(task) && !redact.Marked(v[tenantID]) {
		if kind, id = "task", task; v[taskRunID] != "" {
			kind = "task run"
		}
	}

	sum := sha256.Sum256(counted.Append(counted.Append(counted.Append(nil, v[tenantID]), kind), id))

	return hex.EncodeToString(sum[:16])
}

// AppendSummary appends the little that [Group] needs to know of a span.
//
// In byte order, the copies of a span come together and the best first: the one that ended last, then the fullest.
func (f *Fields) AppendSummary(dst []byte, s *span.Span) []byte {
	size, sum := 0, xxh3.HashString(s.Name+s.Status+s.StatusMessage+s.ParentID)
	for _, attribute := range s.Attributes {
		size += len(attribute.Value)
		sum += xxh3.HashStringSeed(attribute.Value, xxh3.HashString(attribute.Key))
	}

	dst = counted.Append(dst, s.SpanID)
	for _, n := range []uint64{^uint64(s.End), ^uint64(size + len(s.Events)), sum, uint64(s.Start)} {
		dst = binary.BigEndian.AppendUint64(dst, n)
	}

	dst = counted.Append(dst, s.ParentID)

	for _, said := range f.claims(s) {
		for _, value := range cmp.Or(said, &values{})[:groupingFields] {
			dst = counted.Append(dst, value)
		}
	}

	return dst
}

// Group returns the id of a trace's trajectory from the summaries of its spans, in byte order. For each summary it
// also gives the position of the copy of that span that counts, which is its own unless the span is repeated.
func Group(traceID string, summaries [][]byte) (id string, counts []int) {
	var (
		links []link
		said  []claims
	)

	for i, summary := range summaries {
		l, c := readSummary(summary)
		if i > 0 && l.id == links[len(links)-1].id {
			counts = append(counts, counts[i-1])
		} else {
			counts, links, said = append(counts, i), append(links, l), append(said, c)
		}
	}

	return settleTrace(links, said).trajectoryID(traceID), counts
}

func settleTrace(links []link, said []claims) *values {
	ordered := make([]claims, len(said))
	for i, at := range nearestRootFirst(links) {
		ordered[i] = said[at]
	}

	return settle(ordered)
}

func readSummary(summary []byte) (l link, c claims) {
	l.id, summary = counted.Cut(summary)
	l.start = int64(binary.BigEndian.Uint64(summary[24:]))
	l.parent, summary = counted.Cut(summary[32:])

	for level := range c {
		for i := range groupingFields {
			var value string
			if value, summary = counted.Cut(summary); value != "" {
				c[level] = cmp.Or(c[level], &values{})
				c[level][i] = value
			}
		}
	}

	return l, c
}
