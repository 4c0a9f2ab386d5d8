package rollouts

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/zeebo/xxh3"
	"golang.org/x/text/unicode/norm"

	"github.com/rowmill/rowmill/internal/trajectory"
)

// lastTurn stands for all later ones.
const lastTurn = 16

// observer makes the ready-made observations of one trajectory. Stored policies read them, so docs/rewards.md defines
// them, and they can never change.
type observer struct {
	messages []trajectory.Message
	size     int

	// words has the distinct words of the messages that have been split.
	words map[int][]string
}

func newObserver(messages []trajectory.Message, size int) *observer {
	return &observer{messages: messages, size: size, words: map[int][]string{}}
}

// after returns what is seen after a message and those before it in its context. Nil is before any message.
func (o *observer) after(last *int) []float32 {
	obs := make([]float32, o.size)
	said, done := obs[:o.size/2], obs[o.size/2:]

	var (
		asked, acted []int
		calls        []string
	)

	for _, at := range pathTo(o.messages, last) {
		switch m := &o.messages[at]; m.Role {
		case trajectory.User:
			if m.Content != "" {
				asked = append(asked, at)
			}
		case trajectory.Assistant:
			acted = append(acted, at)

			for _, call := range m.Calls {
				calls = append(calls, call.Name)
			}
		}
	}

	if len(asked) > 0 {
		o.addWords(said, "task:", asked[0])
	}

	if len(asked) > 1 {
		o.addWords(said, "user:", asked[len(asked)-1])
	}

	addCalls(done, calls)
	add(done, "turn:"+strconv.Itoa(min(len(acted), lastTurn)), 1)

	if len(acted) > 0 {
		add(done, "last:"+chosen(&o.messages[acted[len(acted)-1]]), 1)
	}

	if last != nil {
		add(done, "after:"+kindOf(&o.messages[*last]), 1)
	}

	return obs
}

// kindOf has a rule of its own for errors, since the one for a call's status is free to improve.
func kindOf(m *trajectory.Message) string {
	if m.Role == trajectory.Tool && strings.HasPrefix(strings.TrimSpace(m.Content), "Error") {
		return "error"
	}

	return m.Role
}

// add puts a feature into the slot, and gives it the sign, that its hash picks.
func add(slots []float32, feature string, value float32) {
	hash := xxh3.HashString(feature)
	if hash>>63 == 1 {
		value = -value
	}

	slots[hash%uint64(len(slots))] += value
}

func addCalls(slots []float32, names []string) {
	slices.Sort(names)

	for len(names) > 0 {
		n := 1
		for n < len(names) && names[n] == names[0] {
			n++
		}

		add(slots, "calls:"+names[0], float32(n)/float32(n+1))
		names = names[n:]
	}
}

func (o *observer) addWords(slots []float32, prefix string, message int) {
	words, split := o.words[message]
	if !split {
		words = distinctWords(o.messages[message].Content)
		o.words[message] = words
	}

	for _, word := range words {
		add(slots, prefix+word, float32(1/math.Sqrt(float64(len(words)))))
	}
}

// distinctWords leaves out the words that have a digit, as those are mostly ids, which a policy could only memorize.
func distinctWords(text string) []string {
	var spaced strings.Builder

	for _, r := range strings.ToLower(norm.NFC.String(text)) {
		switch {
		case r > unicode.MaxASCII && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana):
			spaced.WriteString(" " + string(r) + " ")
		case unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r):
			spaced.WriteRune(r)
		default:
			spaced.WriteByte(' ')
		}
	}

	words := slices.DeleteFunc(strings.Fields(spaced.String()), func(word string) bool {
		return strings.ContainsFunc(word, unicode.IsDigit)
	})
	slices.Sort(words)

	return slices.Compact(words)
}
