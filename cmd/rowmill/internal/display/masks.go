package display

import (
	"bufio"
	"fmt"
	"io"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/rowmill/rowmill/internal/inspect"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/internal/visible"
)

// MaskStyle says how samples are printed.
type MaskStyle struct {
	// Width is that of the terminal. Lines are broken before it would do so, so every line starts with a true margin.
	Width int

	Colour, Full, Borders, IDs bool
}

const (
	marginWidth = 4

	// foldKeeps lines stay at each end of a stretch that is folded.
	foldKeeps = 4
)

// The parameters of a terminal's "select graphic rendition".
const (
	bold   = "1"
	faint  = "2"
	red    = "31"
	green  = "32"
	yellow = "33"
)

// Masks prints samples. Each stretch starts a line, and the margin of each line says whether it is trained.
func Masks(w io.Writer, version *lake.Version, samples []inspect.Sample, style MaskStyle) {
	p := maskPrinter{out: bufio.NewWriter(w), style: style}
	defer p.out.Flush()

	for _, sample := range samples {
		heading := p.newWrapper()
		heading.add(visible.Text(headingOf(sample)), bold)
		p.print("═══ ", "", heading.finish())

		for _, stretch := range sample.Stretches {
			p.stretch(stretch)
		}

		fmt.Fprintln(p.out)
	}

	fmt.Fprintf(p.out, "%d of %s in %s. Lines marked + are trained.\n",
		len(samples), count(version.Rows, "sample"), version.Ref())
}

func headingOf(sample inspect.Sample) string {
	parts := []string{fmt.Sprintf("%s row %d", sample.Split, sample.Row)}

	if len(sample.Trajectories) > 0 {
		parts = append(parts, "from "+strings.Join(sample.Trajectories, " and "))
	}

	if sample.Tokens > 0 {
		parts = append(parts, humanize.Comma(int64(sample.TrainedTokens))+" of "+count(sample.Tokens, "token")+" trained")
	}

	if sample.Reward != nil {
		parts = append(parts, fmt.Sprintf("reward %g", *sample.Reward))
	}

	return strings.Join(parts, ", ")
}

type maskPrinter struct {
	out   *bufio.Writer
	style MaskStyle
}

func signOf(loss inspect.Loss) (sign, colour string) {
	switch loss {
	case inspect.Trained:
		return "+", green
	case inspect.Rejected:
		return "-", red
	case inspect.Mixed:
		return "~", yellow
	default:
		return " ", ""
	}
}

func (p maskPrinter) stretch(s inspect.Stretch) {
	sign, colour := signOf(s.Loss)

	if s.Label != "" {
		label := p.newWrapper()
		label.add(visible.Text(s.Label), both(colour, bold))
		p.print(sign+" ┌ ", colour, label.finish())
	}

	lines := p.linesOf(s, colour)

	if hidden := len(lines) - 2*foldKeeps; hidden > 1 && s.Loss == inspect.Context && !p.style.Full {
		note := p.newWrapper()
		note.add(count(hidden, "line")+" folded; --full shows them", faint)

		p.print("  │ ", "", lines[:foldKeeps])
		p.print("  ┆ ", "", note.finish())

		lines = lines[foldKeeps+hidden:]
	}

	p.print(sign+" │ ", colour, lines)
}

func (p maskPrinter) linesOf(s inspect.Stretch, colour string) []string {
	l := p.newWrapper()

	if s.Pieces == nil {
		l.addText(s.Text, colour)
	}

	for _, piece := range s.Pieces {
		if piece.Added {
			l.addText(piece.Text, both(colour, bold))
		} else {
			l.addText(piece.Text, colour)
		}

		if p.style.IDs {
			l.addNote("⟨" + strings.Trim(fmt.Sprint(piece.IDs), "[]") + "⟩")
		} else if p.style.Borders {
			l.addNote("¦")
		}
	}

	return l.finish()
}

func (p maskPrinter) print(margin, colour string, lines []string) {
	if p.style.Colour && colour != "" {
		margin = "\x1b[" + colour + "m" + margin + "\x1b[0m"
	}

	for _, line := range lines {
		fmt.Fprintln(p.out, margin+line)
	}
}

func both(a, b string) string {
	return strings.TrimPrefix(a+";"+b, ";")
}

func (p maskPrinter) newWrapper() *wrapper {
	return &wrapper{room: p.style.Width - marginWidth, colour: p.style.Colour}
}
