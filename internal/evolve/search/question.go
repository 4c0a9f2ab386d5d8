package search

import (
	"encoding/binary"
	"fmt"
	"regexp"
	"strings"

	"github.com/rowmill/rowmill/internal/prompt"
)

// Brief is the rewriter's system prompt.
const Brief = "You improve one text that steers an AI agent. You are shown that text, and some runs of the agent " +
	"with what evaluators said of them. Work out why the runs failed, and rewrite the text so that the agent does " +
	"better on tasks of this kind that you have not seen. Keep what works. State general rules: a text that quotes " +
	"these tasks or their answers is thrown away.\n\n" + prompt.FenceNotice

// mostShown bounds the characters of each rubric, expected output and reason in a question.
const mostShown = 2000

// Question is what the rewriter is asked after the [Brief].
type Question struct {
	Text string

	// Seed differs from child to child, so that the same question need not get the same answer.
	Seed int64

	// Tasks has the positions of those that it quotes, or that its text was written from.
	Tasks []int
}

// Answer is the rewriter's. It is stored as JSON.
type Answer struct {
	Content string `json:"content"`
	Model   string `json:"model"`

	// Failure says why there is no content, such as that it was cut off.
	Failure string `json:"failure,omitempty"`
}

func (s *Search) question(parent *Candidate, of Component, shown []int) Question {
	var text strings.Builder

	section := func(title, data string) {
		if data != "" {
			fmt.Fprintf(&text, "%s:\n%s\n\n", title, prompt.Fence(data))
		}
	}

	for _, other := range s.Components {
		if other != of {
			section(fmt.Sprintf("The agent's %q, which stays as it is", other.Name), parent.Texts[other.Name])
		}
	}

	for at, task := range shown {
		o := parent.Outcomes[task]

		section(fmt.Sprintf("Run %d, of a task that passed %d of %d trials", at+1, o.Passes, s.Trials), o.Transcript)
		section("Its rubric", clip(s.Tasks[task].Rubric))
		section("Its expected output", clip(s.Tasks[task].Expected))

		for _, reason := range o.Reasons {
			section("What was wrong with it", clip(reason))
		}
	}

	fmt.Fprintf(&text, "The text to rewrite, which is the agent's %q:\n%s\n\n%s",
		of.Name, prompt.Fence(parent.Texts[of.Name]), s.demands(of))

	ticket := s.ticket("rewrite", "")
	q := Question{Text: text.String(), Seed: int64(binary.BigEndian.Uint32(ticket[:]) >> 1)}

	for q.Tasks = append(q.Tasks, shown...); parent != nil; parent = parent.Parent {
		q.Tasks = append(q.Tasks, parent.Shown...)
	}

	return q
}

func (s *Search) demands(of Component) (text string) {
	if of.Template {
		text = "It is a Jinja template, and may use no variable that it does not use now. "
	}

	if kept := placeholders(s.Start[of.Name]); len(kept) > 0 {
		text += "Keep these exactly as they are: " + strings.Join(kept, ", ") + ". "
	}

	return text + fmt.Sprintf("Write the whole new text, of at most %d characters, between <text> and </text>.",
		s.MaxChars)
}

func clip(text string) string {
	if chars := []rune(text); len(chars) > mostShown {
		return string(chars[:mostShown]) + " [cut]"
	}

	return text
}

// textIn returns the new text of an answer: what is between its tags, or else all of it, less a fence around that.
func textIn(answer string) string {
	if _, after, thought := strings.Cut(answer, "</think>"); thought {
		answer = after
	}

	if _, inside, tagged := strings.Cut(answer, "<text>"); tagged {
		answer = inside
		if end := strings.LastIndex(inside, "</text>"); end >= 0 {
			answer = inside[:end]
		}
	}

	answer = strings.TrimSpace(strings.ReplaceAll(answer, "\r\n", "\n"))

	if found := enclosed.FindStringSubmatch(answer); found != nil && !strings.Contains(found[1], "\n```") {
		return strings.TrimSpace(found[1])
	}

	return answer
}

// enclosed matches a text that is all in a code fence, or in the fence of data that the model was shown it in.
var enclosed = regexp.MustCompile("(?s)^(?:```\\w*|<data-\\w+>)\n(.*)\n(?:```|</data-\\w+>)$")
