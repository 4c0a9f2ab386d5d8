// Package reveal picks the part of a workspace's listing that best fits a task and a budget of characters, as σ-Reveal
// does. It reads no file system.
package reveal

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/dustin/go-humanize"

	"github.com/rowmill/rowmill/internal/redact"
	"github.com/rowmill/rowmill/internal/visible"
)

// View is what is shown of a listing.
type View struct {
	Text string

	// Paths names the files that are shown, in order, and LeftOut counts the others.
	Paths   []string
	LeftOut int
}

// The weights of a score.
const (
	namedWeight = 4
	decay       = 0.7
	fitWeight   = 0.8
	headShare   = 0.5
)

// Values are whole numbers, so that sums do not depend on their order. Each rank outweighs all that a budget can hold
// of the ones below it.
const (
	unit      = 10_000
	namedHead = 1 << 32
	namedFile = 1 << 46

	// fewNamesakes is the most files that one name can stand for and still put them first.
	fewNamesakes = 3
)

const (
	headLines = 3
	lineWidth = 100
	indent    = "  "
)

// Choose returns the view that is worth most to a task. Its text has at most budget characters, which are code points.
func Choose(taskText string, entries []Entry, budget int, redactor *redact.Redactor) View {
	top, files := grow(entries)

	o := outline{task: readTask(taskText), redactor: redactor, budget: budget}
	o.namesakes = o.task.namesakes(files)
	o.add(top, "", 0)

	var chosen []int

	if o.cost <= budget && !o.cut {
		for at := range o.items {
			chosen = append(chosen, at)
		}
	} else if room := budget - len(footer(len(files), len(files))); room >= 0 {
		chosen = pack(o.items, room)
	} else {
		return View{LeftOut: len(files)}
	}

	return o.render(chosen, len(files))
}

func footer(leftOut, all int) string {
	return fmt.Sprintf("[%d of %d files not shown]\n", leftOut, all)
}

// outline is all that could be shown, in order: folders, files, and below a file its first lines.
type outline struct {
	task      *task
	namesakes map[*node]int
	redactor  *redact.Redactor
	budget    int

	items []item
	lines []line

	// cost is that of all items. cut says that some nodes lie too deep for the budget, and have none.
	cost int
	cut  bool
}

// line is an item's text, and the path of the file that it names, if any.
type line struct{ text, path string }

func (o *outline) add(nodes []*node, margin string, above int) {
	for _, n := range nodes {
		at, text := len(o.items), margin+o.label(n)+"\n"

		cost := above + utf8.RuneCountInString(text)
		if cost > o.budget {
			o.cut = true

			continue
		}

		own, head := o.values(n)

		if n.folder {
			o.push(line{text: text}, own)
			o.add(n.children, margin+indent, cost)
		} else {
			o.push(line{text: text, path: n.Path}, own)
			o.push(line{text: o.head(n.Head, margin+indent)}, head)
		}

		o.items[at].end = len(o.items)
	}
}

func (o *outline) push(l line, value int64) {
	if cost := utf8.RuneCountInString(l.text); cost > 0 {
		o.items = append(o.items, item{cost: cost, value: value, end: len(o.items) + 1})
		o.lines, o.cost = append(o.lines, l), o.cost+cost
	}
}

// values returns what a node's own line is worth, and its first lines.
func (o *outline) values(n *node) (own, head int64) {
	// The conversions keep products from being fused into the sums, which only some processors do.
	score, namesakes := math.Pow(decay, float64(max(n.depth, 0))), o.namesakes[n]
	if !n.folder {
		score += float64(fitWeight * o.task.fit(n))
	}

	if namesakes > 0 {
		score += namedWeight / float64(namesakes)
	}

	own, head = max(1, int64(math.Round(score*unit))), max(1, int64(math.Round(score*headShare*unit)))

	if namesakes > 0 && namesakes <= fewNamesakes {
		return own + namedFile, head + namedHead
	}

	return own, head
}

// label puts a name in quotes if it could pass for another part of the view.
func (o *outline) label(n *node) string {
	name := o.redactor.Text(n.name)
	if strings.TrimSpace(name) != name || strings.HasPrefix(name, "|") || visible.Text(name) != name ||
		strings.HasSuffix(name, "shown]") {
		name = strconv.Quote(name)
	}

	switch {
	case n.folder:
		return name + "/"
	case n.Size != nil:
		return name + " (" + humanize.Bytes(uint64(*n.Size)) + ")"
	default:
		return name
	}
}

// head returns the first lines that are not blank. Secrets go before anything is cut, as half of one is not found.
func (o *outline) head(text, margin string) string {
	var (
		shown strings.Builder
		count int
	)

	for l := range strings.Lines(o.redactor.Text(strings.TrimPrefix(text, "\ufeff"))) {
		if l = strings.TrimSpace(l); l == "" {
			continue
		}

		runes := []rune(visible.Text(strings.ReplaceAll(l, "\t", " ")))
		if len(runes) > lineWidth {
			runes = append(runes[:lineWidth-1], '…')
		}

		shown.WriteString(margin + "| " + string(runes) + "\n")

		if count++; count == headLines {
			break
		}
	}

	return shown.String()
}

func (o *outline) render(chosen []int, files int) (view View) {
	var text strings.Builder

	for _, at := range chosen {
		if text.WriteString(o.lines[at].text); o.lines[at].path != "" {
			view.Paths = append(view.Paths, o.redactor.Text(strings.ToValidUTF8(o.lines[at].path, "\ufffd")))
		}
	}

	if view.LeftOut = files - len(view.Paths); view.LeftOut > 0 {
		text.WriteString(footer(view.LeftOut, files))
	}

	view.Text = strings.TrimSuffix(text.String(), "\n")

	return view
}
