package stall

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/zeebo/xxh3"

	"github.com/rowmill/rowmill/internal/action"
	"github.com/rowmill/rowmill/internal/jsontext"
	"github.com/rowmill/rowmill/internal/trajectory"
)

// move is an action as it is compared with others.
type move struct {
	*action.Action

	pair

	// known says that the record has both the call and what came of it.
	known bool

	// excused marks a poll of something that did move on in the end.
	excused bool

	// progress says that it got somewhere, or may have. Change says that it made the world different, or saw it become so.
	progress, change bool

	// good is the step of the lane's last progress before it, or -1.
	good int

	// claimed says that it is part of a stall.
	claimed bool
}

// pair is the hashes of a call and of its result.
type pair struct{ call, result uint64 }

// lane is the moves of one line of work, in order.
type lane []*move

func lanesOf(actions []action.Action) []lane {
	var (
		lanes []lane
		moves = make([]move, len(actions))
		times = map[uint64]int{}
	)

	for i := range actions {
		a := &actions[i]
		moves[i] = move{Action: a, known: !a.Blind && (a.Failed || showsResult(a))}
		moves[i].call = xxh3.HashStringSeed(a.Tool, jsontext.Fingerprint(cmp.Or(strings.TrimSpace(a.Arguments), "{}")))
		times[moves[i].call]++

		for len(lanes) <= a.Lane {
			lanes = append(lanes, nil)
		}

		lanes[a.Lane] = append(lanes[a.Lane], &moves[i])
	}

	steadied := map[string]uint64{}

	for i := range moves {
		// Only the results of one call are compared closely, and most calls are made once.
		if m := &moves[i]; times[m.call] > 1 {
			m.result = hashResult(m.Action, steadied)
		} else {
			m.result = xxh3.HashString(m.Text())
		}
	}

	for i := range lanes {
		lanes[i] = lanes[i].inTurns()
	}

	return lanes
}

func showsResult(a *action.Action) bool {
	return a.Result != nil &&
		!slices.ContainsFunc(a.Result.Media, func(m trajectory.Media) bool { return m.SHA256 == "" && m.URI == "" })
}

// inTurns puts the calls of each message into an order that depends on nothing but them, and keeps one of each. The
// model made them all before it saw a result, so they are no repeats of each other.
func (l lane) inTurns() lane {
	for from, to := 0, 0; from < len(l); from = to {
		for to < len(l) && l[to].Turn == l[from].Turn {
			to++
		}

		slices.SortStableFunc(l[from:to], func(a, b *move) int {
			return cmp.Or(cmp.Compare(a.call, b.call), cmp.Compare(a.result, b.result))
		})
	}

	return slices.CompactFunc(l, func(a, b *move) bool { return a.Turn == b.Turn && a.pair == b.pair })
}

var (
	// labelled is a value that is new in every response, after the name that says so.
	labelled = regexp.MustCompile(`(?i)(\b(?:(?:x-)?(?:request|req|trace|span|correlation|call)[ _-]?id|` +
		`timestamp|ts|now|(?:server|response|wall)[ _]?time|retry.after|(?:elapsed|duration|latency|took)\w*)` +
		`\\?["']?\s*[:= ]\s*\\?["']?)[\w.:+-]+`)

	// fleeting is a time of day, how long something took, an address in memory or the id of a request.
	fleeting = regexp.MustCompile(`(?:\d{4}-\d\d-\d\d[T ])?\d\d:\d\d:\d\d(?:[.,]\d+)?|\bin \d+\.\d+ ?(?:m?s|seconds)\b|` +
		`\bat 0x[0-9a-f]{6,}|\breq_\w{6,}|(?:耗时|用时)[：: ]*[\d.]+`)
)

// hashResult returns a hash that leaves out what differs each time a call is made. Steadied remembers that work.
func hashResult(a *action.Action, steadied map[string]uint64) uint64 {
	sum, known := steadied[a.Text()]
	if !known {
		sum = jsontext.Fingerprint(steady(a.Text()))
		steadied[a.Text()] = sum
	}

	if a.Failed {
		sum++
	}

	if a.Result != nil {
		for _, media := range a.Result.Media {
			sum = xxh3.HashStringSeed(media.SHA256+media.URI, sum)
		}
	}

	return sum
}

func steady(text string) string {
	text = strings.TrimSpace(text)
	rest := fleeting.ReplaceAllLiteralString(labelled.ReplaceAllString(text, "${1}0"), "0")

	// A clock's answer is nothing but the time.
	if !strings.ContainsFunc(strings.TrimSuffix(rest, "Z"), unicode.IsLetter) {
		return text
	}

	return rest
}
