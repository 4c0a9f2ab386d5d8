package experiment

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/tidwall/gjson"

	"github.com/rowmill/rowmill/internal/evaluator"
	"github.com/rowmill/rowmill/internal/gate"
	"github.com/rowmill/rowmill/internal/shards"
	"github.com/rowmill/rowmill/internal/suggest"
)

// row reads one result as users' files spell it, where any value may be text.
type row struct {
	batch shards.Batch
	at    int

	// err gathers what is wrong with the values that have been read.
	err error
}

// trialColumns returns those that [row.slot] and [row.trial] read.
func trialColumns() []string {
	return []string{
		ItemColumn, ArmColumn, TrialColumn, VerdictColumn, CostColumn, DurationColumn, ViolationsColumn, TimedOutColumn,
		RetriesColumn,
	}
}

func (r *row) number() int64 { return r.batch.First + int64(r.at) }

func (r *row) value(column string) gjson.Result { return r.batch.Value(r.at, column) }

func (r *row) text(column string) string { return strings.TrimSpace(r.value(column).String()) }

func (r *row) failf(format string, args ...any) {
	r.err = errors.Join(r.err, fmt.Errorf(format, args...))
}

func (r *row) slot() slot {
	s := slot{item: ItemID(r.batch, r.at), arm: r.text(ArmColumn), trial: 1}
	if s.item == "" {
		r.failf("it has no %s", ItemColumn)
	}

	// Without the column, there is one trial.
	if !r.value(TrialColumn).Exists() {
		return s
	}

	if number, ok := numberOf(r.value(TrialColumn)); ok && number != nil && *number >= 0 && isWhole(*number) {
		s.trial = int64(*number)
	} else {
		r.failf("%s is %.40q, and must be a whole number from 0", TrialColumn, r.text(TrialColumn))
	}

	return s
}

func (r *row) trial(metrics map[string]arrow.Array) gate.Trial {
	t := gate.Trial{
		Outcome: r.outcome(), Cost: r.amount(CostColumn, r.value(CostColumn)),
		DurationMS: r.duration(),
		Violations: r.count(ViolationsColumn), Retries: r.count(RetriesColumn), TimedOut: r.flag(TimedOutColumn),
	}

	if len(metrics) > 0 {
		t.Metrics = map[string]float64{}
	}

	for _, name := range slices.Sorted(maps.Keys(metrics)) {
		if value := r.amount("the metric "+name, countable(valueAt(metrics[name], r.at))); value != nil {
			t.Metrics[name] = *value
		}
	}

	r.err = errors.Join(r.err, t.Check())

	return t
}

func (r *row) outcome() gate.Outcome {
	switch verdict := strings.ToLower(r.text(VerdictColumn)); verdict {
	case evaluator.Pass:
		return gate.Success
	case evaluator.Fail, evaluator.Partial:
		return gate.Failure
	case evaluator.Undeterminable, "":
	default:
		r.failf("%.40q is no verdict%s", r.text(VerdictColumn), suggest.Hint(verdict, evaluator.Verdicts()))
	}

	return gate.Undetermined
}

// numberOf returns nil for what tables write for a missing number.
func numberOf(value gjson.Result) (number *float64, ok bool) {
	text := strings.TrimSpace(value.String())
	if text == "" {
		return nil, true
	}

	parsed, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(parsed) {
		return nil, err == nil
	}

	return &parsed, true
}

func isWhole(number float64) bool { return number == math.Trunc(number) && math.Abs(number) <= 1<<53 }

// countable turns true and false into 1 and 0.
func countable(value gjson.Result) gjson.Result {
	switch strings.ToLower(strings.TrimSpace(value.String())) {
	case "true":
		return gjson.Parse("1")
	case "false":
		return gjson.Parse("0")
	default:
		return value
	}
}

func (r *row) amount(name string, value gjson.Result) *float64 {
	number, ok := numberOf(value)
	if !ok {
		r.failf("%s is %.40q, which is no number", name, value.String())
	}

	return number
}

// mayBeThousands matches what is 1,200 to some and 1.2 to others, and what the module read therefore leaves as text.
var mayBeThousands = regexp.MustCompile(`^[1-9]\d{0,2}\.\d{3}$`)

func (r *row) duration() *float64 {
	value := r.value(DurationColumn)
	if value.Type == gjson.String && mayBeThousands.MatchString(r.text(DurationColumn)) {
		r.failf("%s is the text %q, whose point may mark thousands; make it a number, as `decimal` of read does",
			DurationColumn, value.Str)
	}

	return r.amount(DurationColumn, value)
}

func (r *row) count(column string) *int64 {
	number := r.amount(column, countable(r.value(column)))
	if number == nil {
		return nil
	}

	if !isWhole(*number) {
		r.failf("%s is %v, and must be a whole number", column, *number)

		return nil
	}

	return new(int64(*number))
}

func (r *row) flag(column string) *bool {
	switch number, ok := numberOf(countable(r.value(column))); {
	case !ok || number != nil && *number != 0 && *number != 1:
		r.failf("%s is %.40q, and must be true or false", column, r.text(column))
	case number != nil:
		return new(*number == 1)
	}

	return nil
}
