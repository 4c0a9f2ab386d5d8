package gateway

import (
	"strings"
	"testing"

	"github.com/rowmill/rowmill/llm"
)

func TestAKeyIsTrimmed(t *testing.T) {
	for _, value := range []string{
		" k-1\r\n", `"k-1"`, "'k-1'\n", "Bearer k-1", `"bearer  k-1"`, "\ufeff“k-1”\u200b",
	} {
		t.Setenv("KEY", value)

		got, err := readKey("KEY")
		equal(t, []any{got, err}, "[k-1 <nil>]")
	}
}

func TestAnUnusableKeyIsNamedByItsVariable(t *testing.T) {
	mentions(t, New(Config{KeyVariable: "NO_SUCH_VARIABLE"}).Ready(), "NO_SUCH_VARIABLE is not set")

	for value, want := range map[string]string{`""`: "KEY is empty", "s3cret\nx": "inside it", "s3creté": "inside it"} {
		t.Setenv("KEY", value)

		_, err := New(Config{KeyVariable: "KEY"}).Chat(t.Context(), llm.Chat{}, nil)
		if mentions(t, err, "KEY", want); strings.Contains(err.Error(), "s3cret") {
			t.Errorf("the key is in %v", err)
		}
	}
}

func TestEchoesOfAKeyAreScrubbed(t *testing.T) {
	for message, want := range map[string]string{
		"Wrong key: " + testKey + ".":          "Wrong key: [key].",
		"Bearer%20" + testKey:                  "Bearer%20[key]",
		"Wrong key: sk-te*********9Kfa. Retry": "Wrong key: [key]. Retry",
		"Key = sk-...9Kfa, sorry":              "Key = [key], sorry",
		"(****9Kfa)":                           "([key])",
		"starts with sk-test-Zq81…":            "starts with [key]",
		"wait... **now**":                      "wait... **now**",
	} {
		equal(t, key(testKey).scrub(message), want)
	}

	equal(t, key("ollama").scrubAnswer("I run on ollama"), "I run on ollama")
}
