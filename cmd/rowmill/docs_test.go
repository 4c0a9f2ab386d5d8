package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/internal/synthetic"
	"github.com/rowmill/rowmill/modules"
	"github.com/rowmill/rowmill/sinks"
)

const root = "../.."

func readProjectFile(t *testing.T, name string) string {
	t.Helper()

	content, err := os.ReadFile(filepath.Join(root, name))
	if err != nil {
		t.Fatal(err)
	}

	return string(content)
}

func manual(t *testing.T) []string {
	t.Helper()

	pages := []string{"README.md"}

	found, _ := filepath.Glob(filepath.Join(root, "docs", "*.md"))
	for _, path := range found {
		pages = append(pages, "docs/"+filepath.Base(path))
	}

	return pages
}

// blocks returns the fenced blocks of one language in a page.
func blocks(page, language string) []string {
	var found []string
	for _, match := range regexp.MustCompile("(?ms)^```"+language+"\n(.*?)^```$").FindAllStringSubmatch(page, -1) {
		found = append(found, match[1])
	}

	return found
}

func TestGeneratedPagesAreCurrent(t *testing.T) {
	t.Parallel()

	for page, flag := range map[string]string{"docs/modules.md": "--markdown", "docs/spec.schema.json": "--schema"} {
		if newFolder(t).run("rowmill", "modules", flag) != readProjectFile(t, page) {
			t.Errorf("%s is out of date; run make generate", page)
		}
	}
}

func TestEveryModuleIsDocumented(t *testing.T) {
	for _, module := range append(modules.All(), sinks.All()...) {
		if module.Summary == "" || module.Doc == "" || module.Example == "" {
			t.Errorf("%s lacks a Summary, a Doc or an Example", module.Name)
		}
	}
}

func TestLinksInTheManualLeadSomewhere(t *testing.T) {
	link := regexp.MustCompile(`\]\(([\w./-]+)(?:#[\w-]+)?\)`)

	for _, page := range manual(t) {
		for _, match := range link.FindAllStringSubmatch(readProjectFile(t, page), -1) {
			if _, err := os.Stat(filepath.Join(root, filepath.Dir(page), match[1])); err != nil {
				t.Errorf("%s: %v", page, err)
			}
		}
	}
}

func TestSpecsInTheManualAreValid(t *testing.T) {
	t.Parallel()

	f, checked := newFolder(t), 0
	for path, content := range synthetic.Sample(10) {
		f.write(path, string(content))
	}

	for name, content := range synthetic.Tokenizer() {
		f.write("tokenizer/"+name, string(content))
	}

	f.write("rows.jsonl", `{"id": "a", "text": "words", "score": 0.5, "topic": "bells"}`)
	f.write("rollouts.jsonl", `{"episode_id": "a", "step": 0, "obs": [1], "action": 0, "logprob": -1, "reward": 1, `+
		`"costs": [0, 0, 0], "terminated": true, "truncated": false, "reward_version": "1"}`)
	f.write("skills/tone/SKILL.md", "---\nname: tone\ndescription: How to speak.\n---\nBe brief.")
	f.write("chats.jsonl", `{"messages": [{"role": "user", "content": "Hi"}]}`)

	graded := `{"is_correct": true, "solution": "2"}`
	f.write("gsm8k_model_solutions.jsonl", `{"question": "1+1?", "6b_finetuning": `+graded+`, "6b_verification": `+graded+
		`, "175b_finetuning": `+graded+`, "175b_verification": `+graded+`}`)

	// A check only looks for an environment's program, and these tests need no Python.
	if err := os.WriteFile(filepath.Join(f.path, "python3"), nil, 0o777); err != nil {
		t.Fatal(err)
	}

	for _, page := range manual(t) {
		for _, spec := range blocks(readProjectFile(t, page), "yaml") {
			if regexp.MustCompile(`(?m)^steps:`).MatchString(spec) && page != "docs/extending.md" {
				f.write(filepath.Base(page)+".yaml", spec)
				f.run("env", "PATH="+os.Getenv("PATH")+":"+f.path, "rowmill", "check", filepath.Base(page)+".yaml")

				checked++
			}
		}
	}

	if checked < 5 {
		t.Errorf("only %d specs were found", checked)
	}
}

func TestTheReadmeShowsWhatTheDemoPrints(t *testing.T) {
	t.Parallel()

	varying := regexp.MustCompile(`Run \S+|in [\d.]+s|\S*rowmill (sql|inspect)`)
	got := varying.ReplaceAllString(newFolder(t).run("rowmill", "demo"), "")
	want := varying.ReplaceAllString(blocks(readProjectFile(t, "README.md"), "text")[0], "")

	if got != want {
		t.Errorf("the demo prints:\n%s\nthe README has:\n%s", got, want)
	}
}

// The program in docs/extending.md is built as a Go module of its own, which can reach nothing internal.
func TestAnotherGoModuleCanAddAModule(t *testing.T) {
	if testing.Short() {
		t.Skip("it links a whole program")
	}

	t.Parallel()

	f, page := newFolder(t), readProjectFile(t, "docs/extending.md")

	clone, err := filepath.Abs(root)
	f.must(err)

	// Starting from this module's requirements means that nothing has to be downloaded.
	const path = "github.com/rowmill/rowmill"

	f.write("go.mod", strings.Replace(readProjectFile(t, "go.mod"), path, "example.com/mill", 1))
	f.write("go.sum", readProjectFile(t, "go.sum"))
	f.run("go", "mod", "edit", "-require="+path+"@v0.0.0", "-replace="+path+"="+clone)

	f.write("main.go", blocks(page, "go")[0])
	f.write("spec.yaml", blocks(page, "yaml")[0])
	f.write("rows.jsonl", `{"text": "quiet words"}`+"\n"+`{"text": "LOUD WORDS"}`+"\n"+`{"text": "One Or Two"}`)

	if got, want := f.run("go", "run", "."), "completed: map[shouting:1]\n"; got != want {
		t.Errorf("it printed %q, want %q", got, want)
	}

	got := f.run("rowmill", "sql", "select _id, capitals from calm", "--format", "csv")
	if want := "_id,capitals\nrows.jsonl:1,0.0\nrows.jsonl:3,0.3\n"; got != want {
		t.Errorf("the dataset is:\n%s\nwant:\n%s", got, want)
	}
}
