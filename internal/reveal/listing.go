package reveal

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Entry is a file or a folder of a listing. A path that ends in a separator, or that others go through, is a folder's.
type Entry struct {
	Path string

	// Size is in bytes, or nil.
	Size *int64

	// Head is the start of the file's text.
	Head string
}

var (
	opensJSON   = regexp.MustCompile(`^\s*(\[\s*(["{\]]|null\b|[\d.]+\s*(,|\]\s*$))|\{\s*["}])`)
	otherLayout = regexp.MustCompile(
		`(?m)^(total \d\S*\n[-dl][-r][-w]|[-dl]([-r][-w][-xsStT]){3}\S? |(├──|└──|\|--|\x60--)[ \x{a0}]|\['|.*/\n(  |\t))`)
	complaint = regexp.MustCompile(`^(find|ls): .*: `)
)

// Parse reads a listing: JSON, a path on each line or before each NUL, or the output of ls -R. No error quotes it.
func Parse(listing string) ([]Entry, error) {
	listing = strings.TrimPrefix(listing, "\ufeff")

	switch {
	case opensJSON.MatchString(listing):
		return parseJSON(listing)
	case strings.Contains(listing, "\x00"):
		return entriesOf(strings.Split(listing, "\x00")), nil
	}

	listing = strings.ReplaceAll(listing, "\r\n", "\n")
	if otherLayout.MatchString(listing[:min(len(listing), 4096)]) {
		return nil, errors.New("it looks like an outline, or the output of ls -l, tree or Python; " +
			"give JSON, or the output of find or ls -R")
	}

	lines := slices.DeleteFunc(strings.Split(strings.Trim(listing, "\n"), "\n"), complaint.MatchString)

	// Under a heading of ls -R there are only names, so one that paths follow is a caption.
	if len(lines) > 1 && strings.HasSuffix(lines[0], ":") && strings.Contains(strings.TrimSuffix(lines[1], "/"), "/") {
		lines = lines[1:]
	}

	for i := range lines {
		if name, heads := heading(lines, i); heads {
			return entriesOf(underHeadings(lines, path.Dir(name)+"/")), nil
		}
	}

	for i, line := range lines {
		lines[i] = unquoted(line)
	}

	return entriesOf(lines), nil
}

func entriesOf(paths []string) []Entry {
	entries := make([]Entry, 0, len(paths))

	for _, each := range paths {
		if strings.TrimSpace(each) != "" {
			entries = append(entries, Entry{Path: each})
		}
	}

	return entries
}

// heading returns the folder that a line of ls -R's output opens, if it opens one.
func heading(lines []string, at int) (string, bool) {
	name, heads := strings.CutSuffix(lines[at], ":")

	return unquoted(name), heads && (at == 0 || lines[at-1] == "")
}

// underHeadings returns the paths in the output of ls -R. That of the BSDs starts in a folder that has no heading.
func underHeadings(lines []string, folder string) (paths []string) {
	for i, line := range lines {
		if name, heads := heading(lines, i); heads {
			folder = name + "/"
			paths = append(paths, folder)
		} else if line != "" {
			paths = append(paths, folder+unquoted(line))
		}
	}

	return paths
}

// unquoted undoes the quoting that git gives a path with unusual characters.
func unquoted(line string) string {
	if strings.HasPrefix(line, `"`) {
		if plain, err := strconv.Unquote(line); err == nil {
			return plain
		}
	}

	return line
}

// parseJSON reads a list of items, or one object after another.
func parseJSON(listing string) ([]Entry, error) {
	var entries []Entry

	decoder := json.NewDecoder(strings.NewReader(listing))

	for {
		var value any

		if err := decoder.Decode(&value); errors.Is(err, io.EOF) {
			return entries, nil
		} else if err != nil {
			return nil, errors.New("it starts as JSON, but is broken or cut short")
		}

		items, listed := value.([]any)
		if !listed {
			items = []any{value}
		}

		entries = slices.Grow(entries, len(items))

		for _, item := range items {
			entry, err := entryOf(item)
			if err != nil {
				return nil, fmt.Errorf("item %d %w", len(entries)+1, err)
			}

			entries = append(entries, entry)
		}
	}
}

func entryOf(item any) (entry Entry, err error) {
	fields, _ := item.(map[string]any)
	if fields != nil {
		item = fields["path"]
	}

	if entry.Path, _ = item.(string); entry.Path == "" {
		return entry, errors.New("is neither a path nor an object with a `path`")
	}

	if kind, _ := fields["type"].(string); slices.Contains([]string{"dir", "directory", "folder", "tree"}, kind) {
		entry.Path += "/"
	}

	if given := fields["size"]; given != nil {
		size, isNumber := given.(float64)
		if entry.Size = new(int64(size)); !isNumber || size < 0 || size > 1<<62 {
			return entry, errors.New("has a `size` that is no number of bytes")
		}
	}

	entry.Head, err = headOf(fields["first_lines"])

	return entry, err
}

func headOf(given any) (string, error) {
	lines, listed := given.([]any)
	if !listed {
		lines = []any{given}
	}

	var head strings.Builder

	for _, line := range lines {
		text, isText := line.(string)
		if !isText && line != nil {
			return "", errors.New("has `first_lines` that are neither text nor a list of texts")
		}

		head.WriteString(cmp.Or(strings.TrimSuffix(text, "\n"), " ") + "\n")
	}

	return strings.TrimRight(head.String(), " \n"), nil
}
