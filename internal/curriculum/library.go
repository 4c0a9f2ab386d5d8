package curriculum

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rowmill/rowmill/internal/skill"
	"github.com/rowmill/rowmill/internal/trajectory"
	"github.com/rowmill/rowmill/internal/words"
)

// DefaultQuoteWords is how many words in a row are usually taken for a quotation.
const DefaultQuoteWords = 8

// fewestWords is the length below which a description or a file is too common a phrase to be a skill's own.
const fewestWords = 4

// Library finds skills in texts. It is safe for many goroutines.
type Library struct {
	skills []entry

	// grams holds, for each length, the runs of so many words in the skills' texts.
	grams map[int]map[uint64][]source
}

type entry struct {
	name, description string

	// fields are the instructions, cut at white space, and grams counts their different runs of words.
	fields []string
	grams  int

	// named matches the name as a whole word.
	named *regexp.Regexp
}

// source is a skill that has a run of words, in its instructions or else beside them.
type source struct {
	skill    int
	instruct bool
}

// NewLibrary returns a library of skills with different names. So many words in a row are a quotation of one.
func NewLibrary(skills []skill.Skill, quoteWords int) *Library {
	l, splitter := &Library{grams: map[int]map[uint64][]source{}}, words.NewSplitter()

	for i, s := range skills {
		l.skills = append(l.skills, entry{
			name: s.Name, description: strings.Join(strings.Fields(s.Description), " "), fields: strings.Fields(s.Instructions),
			grams: l.index(splitter, s.Instructions, source{i, true}, 1, quoteWords),
			named: regexp.MustCompile(`(?i)(^|[^a-z0-9_-])` + regexp.QuoteMeta(s.Name) + `($|[^a-z0-9_-])`),
		})

		for _, text := range slices.AppendSeq([]string{s.Description}, maps.Values(s.Files)) {
			l.index(splitter, text, source{i, false}, fewestWords, quoteWords)
		}
	}

	return l
}

// index adds a text's runs of words, and returns how many different ones it has.
func (l *Library) index(splitter *words.Splitter, text string, from source, least, most int) int {
	n := 0
	splitter.Words(text, func(hashes []uint64) { n += len(hashes) })

	if n < min(least, most) {
		return 0
	}

	if n = min(n, most); l.grams[n] == nil {
		l.grams[n] = map[uint64][]source{}
	}

	grams := splitter.GramSet(nil, text, n)
	for _, gram := range grams {
		if !slices.Contains(l.grams[n][gram], from) {
			l.grams[n][gram] = append(l.grams[n][gram], from)
		}
	}

	return len(grams)
}

// Finder is a library with the means to search, for one goroutine.
type Finder struct {
	*Library

	splitter *words.Splitter
}

// Finder returns a new finder.
func (l *Library) Finder() *Finder { return &Finder{Library: l, splitter: words.NewSplitter()} }

// Had names the skills whose whole instructions a run was given, in any message but the model's own. It is unsure of
// those of which it finds a quarter, and of all others if the record is not whole.
func (f *Finder) Had(t *trajectory.Trajectory) (had, unsure []string) {
	whole, seen := make([]bool, len(f.skills)), make([]map[uint64]bool, len(f.skills))
	partial := len(t.Messages) == 0 || t.Content != "" && t.Content != trajectory.FullContent

	for i := range t.Messages {
		m := &t.Messages[i]
		if partial = partial || m.Incomplete; m.Generated {
			continue
		}

		for _, text := range readings(m.Content) {
			spans := f.locate(text)
			for _, s := range spans {
				whole[s.skill] = true
			}

			f.quotes(text, spans, func(gram uint64, from source) {
				if seen[from.skill] == nil {
					seen[from.skill] = map[uint64]bool{}
				}

				if from.instruct {
					seen[from.skill][gram] = true
				}
			})
		}
	}

	for i, s := range f.skills {
		if whole[i] {
			had = append(had, s.name)
		} else if partial || 4*len(seen[i]) >= s.grams {
			unsure = append(unsure, s.name)
		}
	}

	return had, unsure
}

// span is where a text has a skill's whole instructions, in bytes.
type span struct{ skill, from, to int }

// locate returns the spans in order, but none that overlaps an earlier or a longer one. White space may differ.
func (l *Library) locate(text string) (spans []span) {
	for i, s := range l.skills {
		for from := 0; len(s.fields) > 0; from++ {
			at := strings.Index(text[from:], s.fields[0])
			if at < 0 {
				break
			}

			from += at
			if to := endOf(text, from, s.fields); to > 0 && !inWord(text, from) && !inWord(text, to) {
				spans, from = append(spans, span{i, from, to}), to-1
			}
		}
	}

	slices.SortStableFunc(spans, func(a, b span) int {
		if a.from != b.from {
			return a.from - b.from
		}

		return b.to - a.to
	})

	var apart []span

	for _, s := range spans {
		if len(apart) == 0 || s.from >= apart[len(apart)-1].to {
			apart = append(apart, s)
		}
	}

	return apart
}

// endOf returns where the fields end if they start at a place, and else 0.
func endOf(text string, from int, fields []string) int {
	rest := text[from:]

	for _, field := range fields {
		var found bool
		if rest, found = strings.CutPrefix(strings.TrimLeftFunc(rest, unicode.IsSpace), field); !found {
			return 0
		}
	}

	return len(text) - len(rest)
}

func inWord(text string, at int) bool {
	before, _ := utf8.DecodeLastRuneInString(text[:at])
	after, _ := utf8.DecodeRuneInString(text[at:])
	spelled := func(r rune) bool { return unicode.In(r, unicode.Lu, unicode.Ll, unicode.Nd) }

	return spelled(before) && spelled(after)
}

// quotes visits the skills' runs of words that a text has outside some spans.
func (f *Finder) quotes(text string, spans []span, visit func(gram uint64, from source)) {
	from := 0

	for _, s := range append(slices.Clip(spans), span{from: len(text)}) {
		for n, grams := range f.grams {
			f.splitter.Grams(text[from:s.from], n, func(hashes []uint64) {
				for _, gram := range hashes {
					for _, origin := range grams[gram] {
						visit(gram, origin)
					}
				}
			})
		}

		from = s.to
	}
}

var escapes = regexp.MustCompile(`\\+(u[0-9a-fA-F]{4}|[nrt"'/])`)

// readings returns a text, and if it has the escapes of JSON or Python, at any depth, also the text without them.
func readings(text string) []string {
	if !strings.Contains(text, `\`) {
		return []string{text}
	}

	return []string{text, escapes.ReplaceAllStringFunc(text, func(escape string) string {
		switch escape = strings.TrimLeft(escape, `\`); escape[0] {
		case 'u':
			code, _ := strconv.ParseUint(escape[1:], 16, 16) // the pattern has checked it

			return string(rune(code))
		case 'n', 'r', 't':
			return " "
		default:
			return escape
		}
	})}
}
