package gateway

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"unicode"
)

const (
	scrubbed = "[key]"

	// telling is how many characters of a key in a row give part of it away.
	telling = 8
)

// key is what a gateway knows a role by. It is empty if none is sent.
type key string

func readKey(variable string) (key, error) {
	if variable == "" {
		return "", nil
	}

	value, set := os.LookupEnv(variable)
	if !set {
		return "", fmt.Errorf("the variable %s is not set; put the key there, in the environment or in .env", variable)
	}

	bare := trimKey(value)

	switch {
	case bare == "":
		return "", fmt.Errorf("the variable %s is empty; put the key there, in the environment or in .env", variable)
	case strings.ContainsFunc(bare, func(r rune) bool { return r <= ' ' || r > '~' }):
		return "", fmt.Errorf("the key in %s has a space, a line break or a character that is not ASCII inside it; "+
			"copy it again", variable)
	default:
		return key(bare), nil
	}
}

// trimKey removes what comes along when a key is copied: white space, invisible marks, quotes and the header's scheme.
func trimKey(value string) string {
	padding := func(r rune) bool { return unicode.IsSpace(r) || unicode.In(r, unicode.Cf, unicode.Quotation_Mark) }
	value = strings.TrimFunc(value, padding)

	if scheme, rest, found := strings.Cut(value, " "); found && strings.EqualFold(scheme, "Bearer") {
		return strings.TrimFunc(rest, padding)
	}

	return value
}

// scrubAnswer removes the key from what a model wrote. A placeholder for a local server, such as "ollama", is a word
// that an answer may well have, and stays.
func (k key) scrubAnswer(text string) string {
	if len(k) < telling || len(k) < 12 && !strings.ContainsAny(string(k), "0123456789") {
		return text
	}

	return strings.ReplaceAll(text, string(k), scrubbed)
}

var (
	keyLike = regexp.MustCompile(`[\w*•…+/=.~%-]*[\w*•…=]`)
	mask    = regexp.MustCompile(`[*•]{2,}|\.{3,}|…|[xX]{4,}`)
)

// scrub removes the key from a message, and each word that shows part of it.
func (k key) scrub(text string) string {
	if k == "" {
		return text
	}

	return keyLike.ReplaceAllStringFunc(k.scrubAnswer(text), func(word string) string {
		if k.showsIn(word) {
			return scrubbed
		}

		return word
	})
}

func (k key) showsIn(word string) bool {
	for i := 0; i+telling <= len(word); i++ {
		if strings.Contains(string(k), word[i:i+telling]) {
			return true
		}
	}

	ends := mask.Split(word, -1)
	if len(ends) == 1 {
		return word == string(k)
	}

	first, last := ends[0], ends[len(ends)-1]

	return first != "" && strings.HasPrefix(string(k), first) || last != "" && strings.HasSuffix(string(k), last)
}
