package recall

import (
	"sync"

	"github.com/rowmill/rowmill/internal/words"
)

// fillers say nothing of what a task is about. Among many cases their weight in BM25 shows that, but not among few.
const fillers = `a an the this that these those i me my we us our you your it its they them their am is are was were be
been do does did have has had can could would will shall should may might d ll m re s ve to of in on at for from with by
about as and or but so if then there some just hi hello hey please thanks thank want need like help
我 你 您 们 的 了 吗 呢 吧 是 在 把 请 帮 想 要 一 下 这 那 个`

var fillerHashes = sync.OnceValue(func() map[uint64]bool {
	set := map[uint64]bool{}

	words.NewSplitter().Words(fillers, func(hashes []uint64) {
		for _, hash := range hashes {
			set[hash] = true
		}
	})

	return set
})

// fillerDiscount divides the weight of a filler. It keeps some, so that a text of nothing else is like itself.
const fillerDiscount = 10

// earned is what some terms add up to.
type earned struct {
	// all has the points of all terms, and words those of the words among them.
	all, words uint32

	// weight is words with the fillers discounted, and telling counts the words that are none.
	weight, telling uint32
}

func (e *earned) add(points, times uint16, filler bool) {
	if e.all += uint32(points); times == 0 {
		return
	}

	if e.words += uint32(points); filler {
		e.weight += uint32(points)
	} else {
		e.weight += uint32(points) * fillerDiscount
		e.telling++
	}
}

func share(part, whole uint32) float64 { return float64(part) / float64(max(1, whole)) }

// overlap is how a text compares with a query: what each earns alone, and what the text earns by the terms they share.
type overlap struct{ query, text, shared earned }

// score is what the text earns, over what the query itself would. It can be above 1.
func (o overlap) score() float64 { return share(o.shared.all, o.query.all) }

// wording is the score without the fingerprint.
func (o overlap) wording() float64 { return share(o.shared.words, o.query.words) }

// ofQuery and ofText are the shares of each side's words that the other has, by their weight.
func (o overlap) ofQuery() float64 { return share(o.shared.weight, o.query.weight) }
func (o overlap) ofText() float64  { return share(o.shared.weight, o.text.weight) }

// What it takes for a case to be really like a task, and so to advise on it: enough shared words, or a high cosine.
const (
	alikeOfQuery = 0.4
	alikeOfText  = 0.2
	alikeByCount = 0.6
	alikeCosine  = 0.9
)

// alike reports whether the words make a text like the query. They are counted as well as weighed, since those of a
// task that fills the memory weigh nothing. Where the two ask for different kinds of things, the weight is not enough.
func (o overlap) alike(kindsDiffer bool) bool {
	return share(o.shared.telling, max(o.query.telling, o.text.telling)) >= alikeByCount ||
		!kindsDiffer && o.ofQuery() >= alikeOfQuery && o.ofText() >= alikeOfText
}
