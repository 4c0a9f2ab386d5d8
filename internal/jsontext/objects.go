package jsontext

import "strings"

// Objects visits the sound objects of a list from a place on, which is after its bracket or after one of its items.
// It returns where the last of them ends, and whether the list closes there.
func Objects(text string, at int, visit func(object string)) (end int, closes bool) {
	for {
		rest := strings.TrimLeft(text[at:], space)
		closes = strings.HasPrefix(rest, "]")

		rest, parted := strings.CutPrefix(rest, ",")
		if rest = strings.TrimLeft(rest, space); parted == (text[at-1] == '[') || !strings.HasPrefix(rest, "{") {
			return at, closes
		}

		raw, err := Decoder(rest).Raw()
		if err != nil {
			return at, false
		}

		visit(rest[:len(raw)])
		at = len(text) - len(rest) + len(raw)
	}
}
