package bpe

import "slices"

// merger makes merges in a list of ids: the one of lowest rank first, and of equal ones the leftmost.
type merger struct {
	merges *merges
	barred idSet // no merge may result in one of these

	pending []merge // for each id, its merge with the next
	links   []link
	queue   queue
}

// link holds the places of an id's neighbours that are left. Beyond the ends they are -1 and the length.
type link struct{ previous, next int32 }

// longList is the length from which a queue is faster than looking for each merge anew.
const longList = 64

// apply merges in place, and returns what is left.
func (m *merger) apply(ids []int32) []int32 {
	m.pending = slices.Grow(m.pending[:0], len(ids))[:len(ids)]
	for at := range ids {
		m.pending[at] = m.find(ids, at, at+1)
	}

	if len(ids) >= longList {
		return m.applyByQueue(ids)
	}

	for pending := m.pending; len(ids) > 1; {
		at, least := 0, noMerge

		for i, candidate := range pending {
			if candidate < least {
				at, least = i, candidate
			}
		}

		if least == noMerge {
			break
		}

		ids[at] = least.result()
		ids, pending = append(ids[:at+1], ids[at+2:]...), append(pending[:at+1], pending[at+2:]...)
		pending[at] = m.find(ids, at, at+1)

		if at > 0 {
			pending[at-1] = m.find(ids, at-1, at)
		}
	}

	return ids
}

// find returns the merge of the ids at two places.
func (m *merger) find(ids []int32, left, right int) merge {
	if right == len(ids) {
		return noMerge
	}

	found := m.merges.find(ids[left], ids[right])
	if m.barred.has(found.result()) {
		return noMerge
	}

	return found
}

func (m *merger) applyByQueue(ids []int32) []int32 {
	m.links = slices.Grow(m.links[:0], len(ids))

	for at := range int32(len(ids)) {
		m.links = append(m.links, link{at - 1, at + 1})
		m.offer(at, m.pending[at])
	}

	for len(m.queue) > 0 {
		first := m.queue.pop()

		at := int32(first)
		if m.pending[at].rank() != first>>32 {
			continue // one of the two has been merged since
		}

		gone := m.links[at].next
		previous, next := m.links[at].previous, m.links[gone].next
		ids[at], m.links[at].next = m.pending[at].result(), next
		ids[gone], m.pending[gone] = none, noMerge
		m.offer(at, m.find(ids, int(at), int(next)))

		if int(next) < len(ids) {
			m.links[next].previous = at
		}

		if previous >= 0 {
			m.offer(previous, m.find(ids, int(previous), int(at)))
		}
	}

	return slices.DeleteFunc(ids, func(id int32) bool { return id == none })
}

func (m *merger) offer(at int32, candidate merge) {
	if m.pending[at] = candidate; candidate != noMerge {
		m.queue.push(candidate.rank()<<32 | uint64(at))
	}
}

// queue is a binary heap of merges to make, each a rank in the upper half and a place in the lower. Unlike
// container/heap it allocates nothing for an entry.
type queue []uint64

func (q *queue) push(entry uint64) {
	*q = append(*q, entry)
	q.raise(len(*q)-1, entry)
}

// raise puts an entry at a free place, or as far above it as it belongs.
func (q *queue) raise(at int, entry uint64) {
	heap := *q
	for ; at > 0 && heap[(at-1)/2] > entry; at = (at - 1) / 2 {
		heap[at] = heap[(at-1)/2]
	}

	heap[at] = entry
}

func (q *queue) pop() uint64 {
	heap := *q
	first, last, free := heap[0], len(heap)-1, 0

	for child := 1; child < last; child = 2*free + 1 {
		if heap[child+1] < heap[child] {
			child++
		}

		heap[free], free = heap[child], child
	}

	q.raise(free, heap[last])
	*q = heap[:last]

	return first
}
