package mine_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/internal/asset"
	"github.com/rowmill/rowmill/internal/skill"
)

// contrasted returns 10 passing tasks, of which 9 are careful, and 10 failing ones, of which 2 are.
func contrasted(trials int, careful, careless []string) (all runs) {
	for i := range 20 * trials {
		task, lines := i%20, careless
		if task < 9 || task >= 18 {
			lines = careful
		}

		all = append(all, ended(task < 10, task, lines...))
	}

	return all
}

func TestASkillHasItsRatesAndFishersTest(t *testing.T) {
	// Of the C(20,11) = 167,960 ways to pick the careful tasks, 10 × 45 + 10 have 9 or more that pass.
	const want = `{"proven_tasks":9,"rate_in_successes":0.9,"rate_in_failures":0.2,"p":0.00274,"checks_tried":2,` +
		`"p_adjusted":0.00548}`

	const look, edit, test = "read_file {} -> a", "edit_file {} -> ok", `sh {"command":"cd x && go test ./..."} -> ok`

	// Trials add no evidence.
	for _, trials := range []int{1, 3} {
		a := only(t, contrasted(trials, []string{look, edit, test}, []string{look, edit}), asset.Skill)
		if a.Evidence != want || !strings.HasPrefix(a.Name, "go-test-after-edit-file-") {
			t.Errorf("%d trials gave %s with %s", trials, a.Name, a.Evidence)
		}
	}

	if found := mined(t, contrasted(1, []string{look + " & " + edit}, []string{edit}), asset.Skill); len(found) > 0 {
		t.Errorf("a check whose result came too late gave %+v", found)
	}
}

func TestASkillIsValidWhateverItsToolsAreCalled(t *testing.T) {
	check := "get_\"a\":\n---\n<b>`#" + strings.Repeat("é", 2000)
	a := only(t, contrasted(1, []string{check + " {} -> a", "支付 {} -> ok"}, []string{"支付 {} -> ok"}), asset.Skill)

	path := filepath.Join(t.TempDir(), skill.MainFile)
	if err := os.WriteFile(path, []byte(a.Content), 0o600); err != nil {
		t.Fatal(err)
	}

	read, _, err := skill.Read(path)
	if err != nil || read[0].Name != a.Name || read[0].Description != a.Description {
		t.Fatalf("read %+v and %v from\n%s", read, err, a.Content)
	}

	if !regexp.MustCompile(`^[a-z0-9]+(-[a-z0-9]+)*$`).MatchString(a.Name) || len(a.Name) > 64 ||
		len([]rune(a.Description)) > 1024 || strings.ContainsAny(a.Description, "<>") ||
		strings.Count(a.Content, "\n---") != 1 {
		t.Errorf("it breaks the specification:\n%s", a.Content)
	}
}

// Tasks differ in how hard they are and in which checks they make, but the two have nothing to do with each other.
func TestNoiseSeldomMakesASkill(t *testing.T) {
	worlds, alarms := 200, 0
	if testing.Short() {
		worlds = 20
	}

	for world := range worlds {
		var all runs

		random := rand.New(rand.NewPCG(uint64(world), 9))

		for task := range 40 {
			var lines []string

			for check := range 30 {
				if random.IntN(2) == 0 {
					lines = append(lines, fmt.Sprintf("get_%d {} -> a", check))
				}
			}

			ease := []float64{0.05, 0.95}[random.IntN(2)]
			for range 3 {
				all = append(all, ended(random.Float64() < ease, task, append(lines, "pay {} -> ok")...))
			}
		}

		alarms += min(1, len(mined(t, all, asset.Skill)))
	}

	if t.Logf("%d of %d worlds have a skill", alarms, worlds); alarms > worlds/20 {
		t.Fail()
	}
}
