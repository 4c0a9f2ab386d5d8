package redact

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

// history returns a model call's messages as JSON, with tool calls and results that are JSON in turn.
func history(b *testing.B) string {
	var messages []map[string]any

	for i := range 200 {
		arguments := fmt.Sprintf(`{"order_id": "W%07d", "reason": "no longer needed", "max_tokens": 256}`, i*7919)
		result := fmt.Sprintf(`{"status": "delivered", "items": [{"name": "Desk lamp", "price": %d.50}], `+
			`"link": "https://shop.example.com/orders/%d", "note": "Left at the door.\nSigned by the neighbour."}`, i, i)

		messages = append(messages,
			map[string]any{"role": "user", "content": "Hello, I would like to return the lamp from my second order, " +
				"because it is too dim. Could you send the money back to the card that I paid with? Thank you."},
			map[string]any{"role": "assistant", "tool_calls": []any{map[string]any{"arguments": arguments}}},
			map[string]any{"role": "tool", "content": result},
		)
	}

	text, err := json.Marshal(messages)
	if err != nil {
		b.Fatal(err)
	}

	return string(text)
}

func measure(b *testing.B, name, text string, search func(string)) {
	b.Run(name, func(b *testing.B) {
		b.SetBytes(int64(len(text)))
		b.ReportAllocs()

		for b.Loop() {
			search(text)
		}
	})
}

func BenchmarkText(b *testing.B) {
	r, personal := mustNew(b, Rules{}), mustNew(b, Rules{PII: []string{"email", "phone"}})
	text := history(b)

	measure(b, "prose", strings.Repeat("The lamp is too dim, so I would like to send it back. ", 2000),
		func(s string) { r.Text(s) })
	measure(b, "messages", text, func(s string) { r.Text(s) })
	measure(b, "messages with a secret", text[:len(text)-1]+`,{"password":"hunter"}]`, func(s string) { r.Text(s) })
	measure(b, "messages with pii", text, func(s string) { personal.Text(s) })
}

// BenchmarkNearMisses repeats the starts of secrets. The speed must be the same at both sizes.
func BenchmarkNearMisses(b *testing.B) {
	r := mustNew(b, Rules{})

	for _, unit := range []string{
		"eyJ-", "sk-", "token=", `token="`, `{"key":`, `{"key`, `{'a":"`, "[", `\`, "://a:", "curl -u ", "key",
		"-----BEGIN PRIVATE" + " KEY-----", "-----END PRIVATE" + " KEY-----", "Cookie: a=$", "Bearer ",
		`token=["`, `"token",`, "curl -b a=$", "\x1b[1mkey", "a_token ",
	} {
		for _, size := range []int{1 << 14, 1 << 18} {
			text := strings.Repeat(unit, size/len(unit)) + " token"
			measure(b, fmt.Sprintf("%s/%d", unit, size), text, func(s string) { r.Text(s) })
		}
	}
}
