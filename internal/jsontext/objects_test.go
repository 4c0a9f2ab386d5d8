package jsontext_test

import (
	"strings"
	"testing"

	"github.com/rowmill/rowmill/internal/jsontext"
)

func TestObjectsStopAtTheFirstThingThatIsNone(t *testing.T) {
	for _, c := range []struct {
		read, visited, left string
		closes              bool
	}{
		{`[`, ``, ` ]`, true},
		{`[`, `{"a":"}"},{}`, ` ] and more`, true},
		{`[{}`, `,{"b":[1]}`, `]`, true},
		{`[{}`, ``, `{}]`, false},
		{`[`, ``, `,{}]`, false},
		{`[`, `{}`, `,]`, false},
		{`[`, `{}`, `,1]`, false},
		{`[`, `{}`, `,{"cut":`, false},
		{`[`, `{}`, ``, false},
	} {
		var objects []string

		text := c.read + c.visited + c.left
		end, closes := jsontext.Objects(text, len(c.read), func(object string) { objects = append(objects, object) })

		if text[end:] != c.left || closes != c.closes || strings.Join(objects, ",") != strings.TrimPrefix(c.visited, ",") {
			t.Errorf("%s: it visits %q and leaves %q; closes: %t", text, objects, text[end:], closes)
		}
	}
}
