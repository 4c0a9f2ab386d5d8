package gateway

import (
	"unicode"
	"unicode/utf8"

	"github.com/rowmill/rowmill/llm"
)

// framing is about how many tokens a chat template puts around a message, a call or a tool.
const framing = 4

// Estimate guesses the input tokens of a request from its length. Its Schema is left out, as few gateways count that.
func Estimate(chat llm.Chat) (inputTokens int64) {
	inputTokens = framing

	for _, message := range chat.Messages {
		inputTokens += framing + estimateReply(message.Content, message.Calls)
	}

	for _, tool := range chat.Tools {
		inputTokens += framing + EstimateText(tool.Name) + EstimateText(tool.Description) + EstimateText(tool.Parameters)
	}

	return inputTokens
}

func estimateReply(content string, calls []llm.Call) int64 {
	tokens := EstimateText(content)
	for _, call := range calls {
		tokens += framing + EstimateText(call.Name) + EstimateText(call.Arguments)
	}

	return tokens
}

// EstimateText guesses the tokens of a text from how many characters of each kind it has.
func EstimateText(text string) int64 {
	var hundredths int64
	for _, r := range text {
		hundredths += weight(r)
	}

	return (hundredths + 99) / 100
}

// weight returns the hundredths of a token that a character takes.
func weight(r rune) int64 {
	switch {
	case 'a' <= r && r <= 'z':
		return 21
	case r == ' ' || r == '\t':
		return 15
	case 'A' <= r && r <= 'Z':
		return 45
	case '0' <= r && r <= '9':
		return 75
	case r < utf8.RuneSelf:
		return 55
	case utf8.RuneLen(r) == 2:
		return 40
	case unicode.IsLetter(r) || unicode.IsMark(r):
		return 80
	default:
		return 120
	}
}
