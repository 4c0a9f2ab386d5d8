package reveal

import "slices"

// item is a node of a forest that is laid out in preorder. It can be taken only with its parent.
type item struct {
	cost  int
	value int64

	// end is the position after its last descendant.
	end int
}

// pack returns the positions, in order, of the items that are worth most together and cost no more than the budget.
// Costs and values are positive. It is exact, and takes at most one step for each item and unit of the budget.
func pack(items []item, budget int) []int {
	k := knapsack{items: items, taken: make([][]uint64, len(items)), marks: make([]uint64, budget/64+1)}
	k.addAll(0, len(items), make([]int64, budget+1))

	var chosen []int

	for at := 0; at < len(items); {
		if marks := k.taken[at]; budget/64 < len(marks) && marks[budget/64]>>(budget%64)&1 == 1 {
			chosen, budget, at = append(chosen, at), budget-items[at].cost, at+1
		} else {
			at = items[at].end
		}
	}

	return chosen
}

// knapsack works from the last item to the first. A row holds, for each room, the most that the items so far give.
type knapsack struct {
	items []item

	// taken has a bit for each room in which an item is best taken. Most items have none, and then take no memory.
	taken [][]uint64
	marks []uint64

	spare [][]int64
}

// addAll adds the trees that lie between two positions to a row.
func (k *knapsack) addAll(from, to int, row []int64) {
	var roots []int
	for at := from; at < to; at = k.items[at].end {
		roots = append(roots, at)
	}

	for _, at := range slices.Backward(roots) {
		switch it := k.items[at]; {
		case it.cost >= len(row):
		case it.end == at+1:
			k.offer(at, row, row)
		default:
			below := k.copyOf(row[:len(row)-it.cost])
			k.addAll(at+1, it.end, below)
			k.offer(at, below, row)
			k.spare = append(k.spare, below)
		}
	}
}

func (k *knapsack) copyOf(row []int64) (copied []int64) {
	if last := len(k.spare) - 1; last >= 0 {
		copied, k.spare = k.spare[last][:0], k.spare[:last]
	}

	return append(copied, row...)
}

// offer raises a row wherever the item, with the best of what may then follow, gives as much or more. So of equal
// items the first is taken. The two rows may be one.
func (k *knapsack) offer(at int, below, row []int64) {
	it, raised := k.items[at], false
	with := row[it.cost:]
	below = below[:len(with)]

	for room, without := range slices.Backward(with) {
		if value := below[room] + it.value; value >= without {
			bit := uint(room + it.cost)
			with[room], raised = value, true
			k.marks[bit/64] |= 1 << (bit % 64)
		}
	}

	if raised {
		k.taken[at] = slices.Clone(k.marks)
		clear(k.marks)
	}
}
