// Package skill reads instructions for an agent that are laid out as Agent Skills: a SKILL.md with a name and a
// description in its front matter, and the files beside it.
package skill

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// MainFile is the one that makes a folder a skill.
const MainFile = "SKILL.md"

// The bounds on what is held in memory.
const (
	mostFiles     = 500
	mostFileBytes = 1 << 20
)

// Skill is all of a skill's text, so that nothing is read from disk once it is in use.
type Skill struct {
	Name, Description string

	// Instructions is what follows the front matter.
	Instructions string

	// Files holds the other texts in its folder, by their paths from there, with slashes.
	Files map[string]string
}

// Read returns the skills at a path: a skill's folder or its SKILL.md, a folder of such folders, or any other file
// with front matter, which stands alone. The warnings name files that were left out, but for hidden and binary ones.
func Read(path string) (skills []Skill, warnings []string, err error) {
	mains, err := find(path)
	if err != nil {
		return nil, nil, err
	}

	for _, main := range mains {
		s, err := readMain(main)
		if err != nil {
			return nil, nil, err
		}

		if isMain(filepath.Base(main)) {
			left, err := s.readFiles(filepath.Dir(main))
			if err != nil {
				return nil, nil, err
			}

			warnings = append(warnings, left...)
		}

		skills = append(skills, s)
	}

	return skills, warnings, nil
}

func isMain(name string) bool { return strings.EqualFold(name, MainFile) }

// find returns the file with the front matter of each skill at a path.
func find(path string) (mains []string, err error) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return []string{path}, err
	}

	if mains, err = mainIn(path); err != nil || len(mains) > 0 {
		return mains, err
	}

	entries, err := os.ReadDir(path)
	if err != nil {
		return nil, err
	}

	for _, entry := range entries {
		// A skill's folder is often a link to where it is installed.
		folder := filepath.Join(path, entry.Name())
		if info, err := os.Stat(folder); err != nil || !info.IsDir() || isHidden(entry.Name()) {
			continue
		}

		found, err := mainIn(folder)
		if err != nil {
			return nil, err
		}

		mains = append(mains, found...)
	}

	if len(mains) == 0 {
		return nil, fmt.Errorf("neither %s nor a folder in it has a %s", path, MainFile)
	}

	return mains, nil
}

// mainIn returns the path of a folder's SKILL.md, or nothing.
func mainIn(folder string) ([]string, error) {
	entries, err := os.ReadDir(folder)

	at := slices.IndexFunc(entries, func(entry fs.DirEntry) bool { return isMain(entry.Name()) })
	if at < 0 {
		return nil, err
	}

	return []string{filepath.Join(folder, entries[at].Name())}, nil
}

func isHidden(name string) bool { return name != "." && strings.HasPrefix(name, ".") }

// readFiles reads the texts in and below a skill's folder. A link is followed only to a file inside the folder.
func (s *Skill) readFiles(folder string) (warnings []string, err error) {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return nil, err
	}
	defer root.Close()

	s.Files = map[string]string{}
	seen := 0

	err = fs.WalkDir(root.FS(), ".", func(path string, entry fs.DirEntry, err error) error {
		switch hidden := entry != nil && isHidden(entry.Name()); {
		case hidden && entry.IsDir():
			return fs.SkipDir
		case err != nil || hidden || entry.IsDir() || isMain(path):
			return err
		}

		if seen++; seen > mostFiles {
			return fmt.Errorf("it has more than %d files; give the skill a folder of its own", mostFiles)
		}

		if text, err := readText(root.FS(), path); err == nil {
			s.Files[path] = text
		} else if !errors.Is(err, errBinary) {
			warnings = append(warnings, fmt.Sprintf("%s is left out of its skill: %v", filepath.Join(folder, path), err))
		}

		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", folder, err)
	}

	return warnings, nil
}
