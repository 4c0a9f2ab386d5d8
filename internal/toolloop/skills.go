package toolloop

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/internal/skill"
	"github.com/rowmill/rowmill/internal/suggest"
)

// Skills returns a tool that reads skills, whose names must differ. They are the word of the spec's author, and so
// are not fenced off as data.
func Skills(skills []skill.Skill) *Tool {
	type arguments struct{ Name, File string }

	names := make([]string, len(skills))
	listed := "These skills are instructions from the author of your task. If one applies, read it with read_skill " +
		"before you answer, and follow it."

	for i, s := range skills {
		names[i], listed = s.Name, fmt.Sprintf("%s\n- %s: %s", listed, s.Name, s.Description)
	}

	tool := builtin("read_skill", "Reads a skill's instructions, or one of its files.", parameters{
		"name": text("The skill's name."),
		"file": optional(text("The path of a file in the skill's folder. Leave it out for the instructions.")),
	}, func(_ context.Context, s *session, a arguments) (string, error) {
		at := slices.Index(names, a.Name)
		if at < 0 {
			return "", wrongf("no skill %q%s", a.Name, suggest.Hint(a.Name, names))
		}

		text, err := readSkill(&skills[at], path.Clean(a.File))
		if err != nil {
			return "", err
		}

		return s.begin(text, true), nil
	})
	tool.verbatim, tool.instructions, tool.facts = true, listed, skills

	return tool
}

func readSkill(s *skill.Skill, file string) (string, error) {
	files := slices.Sorted(maps.Keys(s.Files))

	switch text, found := s.Files[file]; {
	case found:
		return text, nil
	case file != "." && !strings.EqualFold(file, skill.MainFile):
		return "", wrongf("the skill has no file %q%s", file, suggest.Hint(file, files))
	case len(files) == 0:
		return s.Instructions, nil
	default:
		return s.Instructions + "\n\nThe skill's files, which can be read but not run: " + jsonOf(files), nil
	}
}
