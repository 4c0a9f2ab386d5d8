package skill

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

var errBinary = errors.New("it is not text")

// readText returns a file's text, which is the same whichever way an editor marks its encoding and ends its lines.
func readText(files fs.FS, path string) (string, error) {
	switch info, err := fs.Stat(files, path); {
	case err != nil:
		return "", err
	case !info.Mode().IsRegular():
		return "", errors.New("it is not a plain file")
	case info.Size() > mostFileBytes:
		return "", fmt.Errorf("it is larger than %d MiB", mostFileBytes>>20)
	}

	content, err := fs.ReadFile(files, path)
	if err != nil {
		return "", err
	}

	text, _, err := transform.String(unicode.BOMOverride(transform.Nop), string(content))

	switch {
	case err != nil || strings.ContainsRune(text, 0):
		return "", errBinary
	case !utf8.ValidString(text):
		return "", errors.New("it is not UTF-8; save it as that")
	default:
		return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), nil
	}
}

var frontMatter = regexp.MustCompile(`(?s)\A(\s*---[ \t]*\n(?:.*?\n)??)---[ \t]*(?:\n|\z)(.*)`)

// readMain reads a file with front matter. Without a name there, the skill has that of its folder or its file.
func readMain(path string) (Skill, error) {
	whole, err := filepath.Abs(path)
	if err != nil {
		return Skill{}, err
	}

	folder, file := filepath.Split(whole)

	text, err := readText(os.DirFS(folder), file)
	if err != nil {
		return Skill{}, fmt.Errorf("%s: %w", path, err)
	}

	parts := frontMatter.FindStringSubmatch(text)
	if parts == nil {
		return Skill{}, fmt.Errorf("%s must start with a `name` and a `description` between two lines of ---", path)
	}

	var front struct{ Name, Description string }
	if err := yaml.Unmarshal([]byte(parts[1]), &front); err != nil {
		return Skill{}, fmt.Errorf("%s: in the front matter: %s; it is YAML, so check its spaces, and put a value that "+
			"has a colon in quotes", path, oneLine(err.Error()))
	}

	usual := strings.TrimSuffix(file, filepath.Ext(file))
	if isMain(file) {
		usual = filepath.Base(folder)
	}

	s := Skill{
		Name: cmp.Or(oneLine(front.Name), usual), Description: oneLine(front.Description),
		Instructions: strings.TrimSpace(parts[2]),
	}
	if s.Description == "" {
		return Skill{}, fmt.Errorf("%s: the front matter needs a `description`, which tells when to use the skill", path)
	}

	return s, nil
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
