package evolve

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/rowmill/rowmill/internal/adhoc"
	"github.com/rowmill/rowmill/internal/arm"
	"github.com/rowmill/rowmill/internal/evolve/search"
	"github.com/rowmill/rowmill/internal/experiment"
	"github.com/rowmill/rowmill/internal/items"
)

// Winner is the candidate that is worth an experiment.
type Winner struct {
	Candidate int `json:"candidate"`

	// The means are on the items that chose it, so the gain between them is optimistic.
	Mean     float64 `json:"tuning_mean"`
	SeedMean float64 `json:"seed_tuning_mean"`

	// Files has that of each component. Plan is the file of the Experiment that sets it against the seed.
	Files      map[string]string `json:"files"`
	Plan       string            `json:"plan"`
	Experiment string            `json:"experiment"`
}

// noItems stands in a plan for the items that only the user can name.
const noItems = "held_out_items"

// writeWinner writes the winner's texts and its plan, and adds it to the report. The folder is named for the texts, so
// a later winner changes no file that an experiment was registered with.
func (r *run) writeWinner(under string, c *search.Candidate, report *Report) error {
	name := fmt.Sprintf("%s-%.8s", r.Name, r.candidateKey(c.Texts))
	folder := filepath.Join(under, name)

	w := &Winner{
		Candidate: c.Number, Mean: c.Mean(r.Trials), SeedMean: *report.Candidates[0].Mean,
		Files: map[string]string{}, Plan: filepath.Join(folder, "plan.yaml"), Experiment: name,
	}
	contents := map[string]string{}

	for component, text := range c.Texts {
		w.Files[component] = fileIn(folder, component)
		contents[w.Files[component]] = text
	}

	plan, err := r.planFor(w)
	if err = errors.Join(err, os.MkdirAll(folder, 0o777)); err != nil {
		return err
	}

	contents[w.Plan] = plan

	for _, file := range slices.Sorted(maps.Keys(contents)) {
		switch there, err := os.ReadFile(file); {
		case errors.Is(err, fs.ErrNotExist) || err == nil && len(there) == 0:
			if err := os.WriteFile(file, []byte(contents[file]), 0o666); err != nil {
				return err
			}
		case err != nil:
			return err
		case string(there) != contents[file]:
			report.Warnings = append(report.Warnings, file+" differs from what this run would write, and is left as it is")
		}
	}

	if report.Winner = w; r.HeldOut == "" && !r.items.holdsOut() {
		report.Warnings = append(report.Warnings, fmt.Sprintf("no items were held out; in %s, replace %s by some that "+
			"the evolution has not seen", w.Plan, noItems))
	}

	return nil
}

const planHeader = `# Candidate %d of the evolution %s, against its seed. A model wrote its texts: read them.
# It scored %.2f on the items that it was tuned on, and the seed %.2f. That is optimistic, as those items chose it.
# Set the gates to what you need before you register this.
`

// planFor returns the text of an experiment between the seed and the winner.
func (r *run) planFor(w *Winner) (string, error) {
	gain := map[string]any{"min": 0}
	if r.HeldOut == "" && r.items.holdsOut() {
		gain["where"] = items.HeldOutSQL
	}

	type key struct {
		name  string
		value any
	}

	var text strings.Builder

	fmt.Fprintf(&text, planHeader, w.Candidate, r.Name, w.Mean, w.SeedMean)

	for _, k := range []key{
		{"name", w.Experiment},
		{"items", r.planItems()},
		{"trials", r.Trials},
		{"evaluators", r.Evaluators},
		{"models", r.planModels()},
		{"arms", map[string]any{
			experiment.Baseline:  r.planArm(r.Arm, "seed"),
			experiment.Candidate: r.planArm(r.armWith(func(name string) string { return w.Files[name] }), w.Experiment),
		}},
		{"gates", map[string]any{"gain": gain}},
	} {
		written, err := asYAML(map[string]any{k.name: k.value})
		if err != nil {
			return "", err
		}

		text.WriteString(written)
	}

	return text.String(), nil
}

func (r *run) planItems() string {
	if r.HeldOut == "" && r.items.holdsOut() {
		return r.items.version.Ref()
	}

	return cmp.Or(r.HeldOut, noItems)
}

// planModels returns the roles of the arm and the judges.
func (r *run) planModels() map[string]any {
	roles, models := []string{r.Arm.Role}, map[string]any{}
	for _, e := range r.evaluators {
		roles = append(roles, e.Role)
	}

	for _, role := range roles {
		if model, found := r.Models[role]; found {
			models[role] = adhoc.Keys(model)
		}
	}

	return models
}

func (r *run) planArm(s arm.Spec, harness string) map[string]any {
	keys := adhoc.Keys(s)
	keys["model"], keys["harness"] = cmp.Or(r.Models[s.Role].Model, "unchanged"), harness

	return keys
}

// asYAML writes a value in block style. It goes by way of JSON, so that numbers keep their digits.
func asYAML(value any) (string, error) {
	text, err := json.Marshal(value)
	if err != nil {
		return "", err
	}

	var document yaml.Node
	if err := yaml.Unmarshal(text, &document); err != nil {
		return "", err
	}

	unstyle(&document)
	text, err = yaml.Dump(&document, yaml.WithIndent(2), yaml.WithLineWidth(-1))

	return string(text), err
}

// unstyle leaves the quotes only on values, of which some, such as "no", need them.
func unstyle(node *yaml.Node) {
	node.Style = 0

	for at, child := range node.Content {
		if child.Kind != yaml.ScalarNode || node.Kind == yaml.MappingNode && at%2 == 0 {
			unstyle(child)
		}
	}
}
