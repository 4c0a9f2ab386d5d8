package blame

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/internal/prompt"
	"github.com/rowmill/rowmill/internal/trajectory"
)

// Instructions is the system prompt of a judge, and AnswerSchema what it must answer, given the last step.
const (
	Instructions = "You are shown the steps of an AI agent's run that failed, one a line. Find the cause. " +
		"Test these classes in order, and answer with the first that the steps prove:\n" +
		"environment: a service, the network or the sandbox broke down.\n" +
		"context: a fact that the task needed was never given to the agent, or was lost.\n" +
		"state: the agent's record of the task was stale or lost, or work was done twice.\n" +
		"tool_schema: a tool's description, parameters or errors misled the agent.\n" +
		"permission: the agent was refused something that it needed.\n" +
		"loop: the agent repeated itself without getting anywhere.\n" +
		"verifier: the agent did the task, and the check was wrong.\n" +
		"undetermined: none of these is proved. This is also the answer if the agent simply made a mistake.\n" +
		"An error that the agent recovered from is not the cause. Give the reason in a sentence or two, and the " +
		"numbers of the steps that prove it. " + prompt.FenceNotice

	AnswerSchema = `{"type": "object", "properties": {"reason": {"type": "string"}, ` +
		`"steps": {"type": "array", "items": {"type": "integer", "minimum": 0, "maximum": %d}, "maxItems": 20}, ` +
		`"class": {"type": "string", "enum": ["environment", "context", "state", "tool_schema", "permission", "loop", ` +
		`"verifier", "undetermined"]}}, "required": ["reason", "steps", "class"], "additionalProperties": false}`
)

// How much a judge is shown: of the system prompt and the definitions, of any other text, and of all steps.
const (
	setupBytes = 8 << 10
	textBytes  = 1500
	stepsBytes = 48 << 10
)

// Brief is a run as a judge is shown it. It shares no memory with the run.
type Brief struct {
	// Schema is that of an answer. It bounds the steps, so that a judge which cites one too many is asked again.
	Text, Schema string

	// shown holds the steps that are in the text.
	shown map[int]bool
}

// Brief writes a run out. Of a long one it keeps the two ends.
func (r Run) Brief() Brief {
	arguments := map[int]string{}

	for i := range r.Actions {
		if a := &r.Actions[i]; a.Tool != "" {
			arguments[a.Step] = a.Arguments
		}
	}

	b := Brief{Schema: fmt.Sprintf(AnswerSchema, max(0, len(r.Steps)-1)), shown: map[int]bool{}}

	var head, tail []string

	for from, to, size := 0, len(r.Steps)-1, 0; from <= to; {
		if size > stepsBytes {
			head = append(head, fmt.Sprintf("(steps %d to %d are left out)", from, to))

			break
		}

		at, end := to, &tail
		if len(head) <= len(tail) {
			at, end, from = from, &head, from+1
		} else {
			to--
		}

		line := r.showStep(at, arguments[at])
		*end, size, b.shown[at] = append(*end, line), size+len(line), true
	}

	slices.Reverse(tail)
	b.Text = prompt.Fence(strings.Join(slices.Concat([]string{r.showSetup()}, head, tail), "\n"))

	return b
}

func (r Run) showSetup() string {
	var system string
	if len(r.Messages) > 0 && (r.Messages[0].Role == trajectory.System || r.Messages[0].Role == trajectory.Developer) {
		system = r.Messages[0].Content
	}

	return object("system_prompt", ends(system, setupBytes), "tools", ends(r.Tools, setupBytes))
}

func (r Run) showStep(at int, arguments string) string {
	s := &r.Steps[at]

	text := s.Evidence
	if s.Message != nil && *s.Message >= 0 && *s.Message < len(r.Messages) {
		text = r.Messages[*s.Message].Content
	}

	return fmt.Sprintf("step %d: %s", at, object("kind", s.Kind, "agent", s.AgentPath, "name", s.Name,
		"arguments", ends(arguments, textBytes), "status", s.Status, "text", ends(text, textBytes)))
}

// object returns keys and values in turn as JSON on one line, without the empty values.
func object(pairs ...string) string {
	var members []string

	for pair := range slices.Chunk(pairs, 2) {
		if pair[1] != "" {
			value, _ := json.Marshal(pair[1]) // A string cannot fail.
			members = append(members, fmt.Sprintf("%q: %s", pair[0], value))
		}
	}

	return "{" + strings.Join(members, ", ") + "}"
}

func ends(text string, most int) string {
	if len(text) <= most {
		return text
	}

	return strings.ToValidUTF8(text[:most/2]+" […] "+text[len(text)-most/2:], "")
}

// Accept returns the finding in an answer that meets the schema. Its error quotes nothing of the answer.
func (b Brief) Accept(answer string) (Finding, error) {
	var said struct {
		Class  Class
		Steps  []int
		Reason string
	}

	switch err := json.Unmarshal([]byte(answer), &said); {
	case err != nil || slices.ContainsFunc(said.Steps, func(step int) bool { return !b.shown[step] }):
		return Finding{}, errors.New("it cites a step that it was not shown")
	case said.Class != Undetermined && !slices.Contains(OfOneRun(), said.Class):
		return Finding{}, errors.New("it names a class that one run cannot show")
	case said.Class != Undetermined && len(said.Steps) == 0:
		return Finding{}, errors.New("it cites no step")
	case strings.TrimSpace(said.Reason) == "":
		return Finding{}, errors.New("it gives no reason")
	}

	slices.Sort(said.Steps)

	return Finding{Class: said.Class, Steps: slices.Compact(said.Steps), Reason: strings.TrimSpace(said.Reason)}, nil
}
