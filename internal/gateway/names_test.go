package gateway

import (
	"strings"
	"testing"

	fake "github.com/rowmill/rowmill/internal/gateway/gatewaytest"
)

func TestSameModel(t *testing.T) {
	same := []string{
		"small small-2026-01-01", "gpt-4 gpt-4-0613", "llama3 llama3:latest", "gemini-2.0-flash gemini-2.0-flash-001",
		"text-embedding-ada-002 text-embedding-ada-002-v2", "small small-2026-01", "small small-2026.01.01",
		"small small:1.2.3", "small small-20260101-preview", "gpt-4 gpt-4-1106-preview", "deepseek-v3 deepseek-v3-0324",
		"openai/gpt-4o gpt-4o-2024-08-06", "gemini-pro models/gemini-pro", "Qwen/Qwen3-8B qwen3-8b",
		"mistral-small-latest mistral-small-2506", "command-r command-r-08-2024", "openrouter/openai/o3 openai/o3",
		"claude-3-haiku claude-3-haiku-20240307-v1:0", "llama3:8b llama3:8b",
	}
	other := []string{
		"small small-mini", "gpt-4 gpt-4o", "gpt-4 gpt-4.1", "llama-3 llama-3-70b", "llama3 llama3:8b", "small tiny",
		"gpt-4o gpt-4o-mini-2024-07-18", "gpt-4-0613 gpt-4-0314", "claude-sonnet-4 claude-sonnet-4-5-20250929",
		"deepseek-v3 deepseek-v3.1", "mistral-v0.1 mistral-v0.2", "llama llama-405", "llama3-8b llama3-8b-8192",
		"meta/llama nota/llama", "ameta/llama meta/llama", "small small/large", "gpt gpt-4", "o1 o1-preview",
		"small small-2026-13", "small small-2026-01-mini", "qwen qwen-2.5",
	}

	for want, pairs := range map[bool][]string{true: same, false: other} {
		for _, pair := range pairs {
			if a, b, _ := strings.Cut(pair, " "); sameModel(a, b) != want || sameModel(b, a) != want {
				t.Errorf("%s: want %v", pair, want)
			}
		}
	}
}

func TestAnAnswerMayAddAGenerationButNotLeaveItOut(t *testing.T) {
	for bare, full := range map[string]string{
		"small": "small.v2", "deepseek": "deepseek-v3", "claude-3-5-sonnet": "claude-3-5-sonnet-v2@20241022",
	} {
		if !sameModel(bare, full) || sameModel(full, bare) {
			t.Errorf("%s and %s", bare, full)
		}
	}
}

func TestAnswersAs(t *testing.T) {
	run(t, Config{AnswersAs: []string{"gpt-4o"}}, fake.Always(fake.Say("hi").From("gpt-4o-2024-08-06")), func(r *rig) {
		reply, _ := r.chat(saying("row"))
		equal(r.T, reply.Model, "gpt-4o-2024-08-06")
	})
}
