// Package suggest finds the known name that a mistyped one was meant to be.
package suggest

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// listed is how many known names a hint spells out when none is near.
const listed = 12

// Hint returns the end of an error message about an unknown name: the nearest known name, or else the known
// names themselves. It starts with "; ", and is empty when nothing is known.
func Hint(name string, known []string) string {
	if near, ok := Nearest(name, known); ok {
		return fmt.Sprintf("; did you mean %q?", near)
	}

	switch {
	case len(known) == 0:
		return ""
	case len(known) > listed:
		return fmt.Sprintf("; known: %s and %d more", strings.Join(known[:listed], ", "), len(known)-listed)
	default:
		return "; known: " + strings.Join(known, ", ")
	}
}

// Nearest returns the known name with the fewest edits from name, if a slip of the hand could explain them.
// The first of equally near names wins.
func Nearest(name string, known []string) (string, bool) {
	name = strings.ToLower(name)
	nearest, fewest := "", min(len(name), max(2, len(name)/3)+1)

	for _, candidate := range known {
		if edits := levenshtein.ComputeDistance(name, strings.ToLower(candidate)); edits < fewest {
			nearest, fewest = candidate, edits
		}
	}

	return nearest, nearest != ""
}
