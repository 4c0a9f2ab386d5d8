package judge

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/rowmill/rowmill/internal/evaluator"
	"github.com/rowmill/rowmill/internal/trajectory"
	"github.com/rowmill/rowmill/llm"
)

// passage is a message, as quotes are looked for in it.
type passage struct {
	// texts are [folded].
	texts []string
	steps []int

	// happened says that the agent wrote it or a tool returned it, and so that it is not only what was asked for.
	happened bool
}

// passages has one for each message of a run.
type passages []passage

// passagesOf copies what it needs of a run.
func passagesOf(r run) passages {
	all := make(passages, len(r.Messages))

	for at, m := range r.Messages {
		all[at] = passage{steps: r.stepsOf(&at), happened: m.Generated || m.Role == trajectory.Tool}

		for _, text := range textsOf(&m) {
			all[at].texts = append(all[at].texts, strings.Clone(folded(text)))
		}
	}

	return all
}

// folded makes each stretch of white space one blank. Nothing else may differ between a quote and its source.
func folded(text string) string { return strings.Join(strings.Fields(text), " ") }

// bars are those with which a transcript starts each line of a message.
var bars = regexp.MustCompile(`(?m)^ *\| ?`)

// find returns the passage that holds a quote, or nil. The one that the judge named comes first.
func (all passages) find(quote string, named float64) *passage {
	plain, bare := folded(quote), folded(bars.ReplaceAllString(quote, ""))

	holds := func(p passage) bool {
		return slices.ContainsFunc(p.texts, func(text string) bool {
			return strings.Contains(text, plain) || strings.Contains(text, bare)
		})
	}

	if named >= 0 && named < float64(len(all)) && holds(all[int(named)]) {
		return &all[int(named)]
	}

	if at := slices.IndexFunc(all, holds); at >= 0 {
		return &all[at]
	}

	return nil
}

// answer is a reply that meets [answerSchema].
type answer struct {
	Reason, Verdict string
	Score           float64

	Evidence []struct {
		Message float64 // as 3.0 is an integer to a schema
		Quote   string
	}
}

// verify returns a judge's result, which stands only if it rests on what the run really holds.
func (all passages) verify(reply llm.Reply) (evaluator.Result, error) {
	var said answer
	if err := json.Unmarshal([]byte(reply.Content), &said); err != nil {
		return evaluator.Result{}, fmt.Errorf("reading a judge's answer: %w", err)
	}

	result := evaluator.Result{
		Verdict: said.Verdict, Score: &said.Score, By: reply.Model,
		Reason: cmp.Or(strings.TrimSpace(said.Reason), "the judge gave no reason"),
	}

	var madeUp, happened bool

	for _, cited := range said.Evidence {
		if !strings.ContainsFunc(cited.Quote, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) }) {
			continue
		}

		if source := all.find(cited.Quote, cited.Message); source == nil {
			madeUp = true
		} else {
			result.Quotes, result.Steps = append(result.Quotes, cited.Quote), append(result.Steps, source.steps...)
			happened = happened || source.happened
		}
	}

	switch {
	case said.Verdict == evaluator.Undeterminable:
	case madeUp:
		result = setAside(result, "quotes what is not in the run")
	case len(result.Quotes) == 0:
		result = setAside(result, "quotes nothing")
	case !happened && said.Verdict != evaluator.Fail:
		result = setAside(result, "quotes nothing that the agent wrote or a tool returned")
	}

	return result, nil
}

func setAside(r evaluator.Result, flaw string) evaluator.Result {
	r.Verdict, r.Reason = evaluator.Undeterminable, fmt.Sprintf("the judge says %s, but %s. Its reason: %s", r.Verdict,
		flaw, r.Reason)

	return r
}
