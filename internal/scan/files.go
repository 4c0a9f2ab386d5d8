package scan

import (
	"path"
	"slices"
	"strings"
)

// files holds paths by their base names. The working folder is not known, so a path stands for all that end in it.
type files map[string][]string

func (f files) add(name string) {
	// A redirection to a folder fails, so a name such as "tests" was not written.
	if base := baseName(name); !among(base, "test tests __tests__") && !slices.Contains(f[base], rooted(name)) {
		f[base] = append(f[base], rooted(name))
	}
}

func (f files) has(name string) bool {
	name = rooted(name)

	return slices.ContainsFunc(f[baseName(name)], func(known string) bool {
		return strings.HasSuffix(known, name) || strings.HasSuffix(name, known)
	})
}

func rooted(name string) string { return path.Clean("/" + strings.ReplaceAll(name, `\`, "/")) }
