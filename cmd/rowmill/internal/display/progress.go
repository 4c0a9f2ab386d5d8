package display

import (
	"fmt"
	"io"
	"math"
	"os"
	"sync/atomic"
	"time"

	"github.com/mattn/go-runewidth"
	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
	"golang.org/x/term"

	"github.com/rowmill/rowmill/pipelines"
)

// Progress shows how far a run is.
type Progress interface {
	Report(p pipelines.Progress)
	Spent(spends []pipelines.Spend)
	Log(step, lines string)
	Close()
}

// NewProgress returns bars if w is a terminal, and plain lines otherwise.
func NewProgress(w io.Writer) Progress {
	if file, ok := w.(*os.File); ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb" {
		return &bars{container: mpb.New(mpb.WithOutput(w), mpb.WithWidth(30))}
	}

	return NewLines(w)
}

// NewBars returns bars if w is a terminal, and otherwise shows nothing.
func NewBars(w io.Writer) Progress {
	if shown, ok := NewProgress(w).(*bars); ok {
		return shown
	}

	return &lines{out: io.Discard}
}

func label(p pipelines.Progress) string {
	if p.Stage == 0 {
		return p.Title
	}

	return fmt.Sprintf("[%d/%d] %s", p.Stage, p.Stages, p.Title)
}

// lines prints a line when a stage ends, and now and then during a long one.
type lines struct {
	out            io.Writer
	began, printed time.Time

	// spent is what was last said of the models, and told when.
	spent string
	told  time.Time
}

const pause = 10 * time.Second

// NewLines returns plain lines, even for a terminal.
func NewLines(w io.Writer) Progress {
	return &lines{out: w}
}

func (l *lines) Report(p pipelines.Progress) {
	if p.Done == 0 {
		l.began, l.printed = time.Now(), time.Now()
	}

	if p.Done == p.Tasks || time.Since(l.printed) >= pause {
		l.printed = time.Now()
		fmt.Fprintf(l.out, "%s: %d of %s, %s\n", label(p), p.Done, count(p.Tasks, "task"), duration(time.Since(l.began)))
	}
}

func (l *lines) Spent(spends []pipelines.Spend) {
	if spent := spending(spends); spent != l.spent && spent != "" && time.Since(l.told) >= pause {
		l.spent, l.told = spent, time.Now()
		fmt.Fprintln(l.out, spent)
	}
}

func (l *lines) Log(step, text string) { logged(l.out, step, text) }

func logged(w io.Writer, step, text string) {
	fmt.Fprintf(w, "%s:\n%s\n", step, Lines(text))
}

func (*lines) Close() {}

// bars shows a bar for the stage that is running, and leaves nothing behind.
type bars struct {
	container *mpb.Progress
	current   *mpb.Bar

	// meter is a line of its own, which says what spent holds.
	meter *mpb.Bar
	spent atomic.Pointer[string]
}

func (b *bars) Report(p pipelines.Progress) {
	const labelWidth = 44

	if p.Tasks == 0 {
		return
	}

	if p.Done == 0 {
		name := runewidth.FillRight(runewidth.Truncate(label(p), labelWidth, "…"), labelWidth)
		b.current = b.container.AddBar(int64(p.Tasks), mpb.BarRemoveOnComplete(),
			mpb.PrependDecorators(decor.Name(name)),
			mpb.AppendDecorators(decor.CountersNoUnit("%d/%d "), decor.Elapsed(decor.ET_STYLE_GO)))
	}

	b.current.SetCurrent(int64(p.Done))
}

func (b *bars) Spent(spends []pipelines.Spend) {
	spent := spending(spends)

	if b.spent.Store(&spent); b.meter == nil && spent != "" {
		b.meter = b.container.New(0, mpb.NopStyle(), mpb.BarPriority(math.MaxInt),
			mpb.PrependDecorators(decor.Any(func(decor.Statistics) string { return *b.spent.Load() })))
	}
}

// Log prints above the bars.
func (b *bars) Log(step, text string) { logged(b.container, step, text) }

func (b *bars) Close() {
	for _, bar := range []*mpb.Bar{b.current, b.meter} {
		if bar != nil {
			bar.Abort(true)
		}
	}

	b.container.Wait()
}
