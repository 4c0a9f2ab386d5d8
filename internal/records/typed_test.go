package records_test

import (
	"fmt"
	"strings"
	"testing"
)

func TestFindTakesPathsWrittenOnWindows(t *testing.T) {
	makeTree(t)

	for path, want := range map[string]string{
		`in\a\z.json`:     "in/a/z.json",
		`.\in\a\*.json`:   "in/a/z.json",
		`odd/\[1\].jsonl`: "odd/[1].jsonl",
	} {
		if found := find(t, path); len(found.Files) != 1 || found.Files[0].Path != want {
			t.Errorf("%s: got %v", path, found)
		}
	}

	problem := find(t, "in\b.jsonl").Problems[0]
	if !strings.Contains(fmt.Sprint(problem), "single quotes") {
		t.Errorf("a path that YAML has unescaped gives %v", problem)
	}
}
