package display

import (
	"strings"

	"github.com/mattn/go-runewidth"

	"github.com/rowmill/rowmill/internal/visible"
)

// wrapper breaks text into lines that fit. Each ends in the terminal's own colour, so that any may be left out.
type wrapper struct {
	room   int
	colour bool

	done      []string
	line      strings.Builder
	width     int
	rendition string

	// ended says that the text has had a line break. The line stays open for the note on the token that held it.
	ended bool
}

// addText takes users' text.
func (w *wrapper) addText(text, rendition string) {
	for line := range strings.Lines(text) {
		if w.ended {
			w.endLine()
		}

		line, broken := strings.CutSuffix(line, "\n")
		if w.add(visible.Text(line), rendition); broken {
			w.add("↵", faint)
			w.ended = true
		}
	}
}

// addNote keeps a note on one line if it can.
func (w *wrapper) addNote(note string) {
	if w.width > 0 && w.width+runewidth.StringWidth(note) > w.room {
		ended := w.ended
		w.endLine()
		w.ended = ended
	}

	w.add(note, faint)
}

// add takes text that is safe to print.
func (w *wrapper) add(text, rendition string) {
	for _, r := range text {
		// Terminals disagree on marks that join others. To count each as a column can only break a line early.
		width := max(1, runewidth.RuneWidth(r))
		if w.width > 0 && w.width+width > w.room {
			w.endLine()
		}

		w.render(rendition)
		w.line.WriteRune(r)
		w.width += width
	}
}

func (w *wrapper) render(rendition string) {
	if w.colour && rendition != w.rendition {
		w.line.WriteString("\x1b[" + strings.TrimSuffix("0;"+rendition, ";") + "m")
		w.rendition = rendition
	}
}

func (w *wrapper) endLine() {
	w.render("")
	w.done = append(w.done, w.line.String())
	w.line.Reset()
	w.width, w.ended = 0, false
}

func (w *wrapper) finish() []string {
	if w.width > 0 {
		w.endLine()
	}

	return w.done
}
