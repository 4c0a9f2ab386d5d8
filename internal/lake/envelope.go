package lake

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
)

// wrap returns a value's JSON together with its hash, so that damage shows even where it leaves valid JSON.
func wrap(value any) ([]byte, error) {
	body, err := json.Marshal(value)

	return fmt.Appendf(nil, "{\"sha256\":\"%x\",\"entry\":%s}\n", sha256.Sum256(body), body), err
}

// unwrap returns the JSON that was wrapped.
func unwrap(content []byte) (body []byte, intact bool) {
	var envelope struct {
		SHA256 string          `json:"sha256"`
		Entry  json.RawMessage `json:"entry"`
	}

	err := json.Unmarshal(content, &envelope)

	return envelope.Entry, err == nil && envelope.SHA256 == fmt.Sprintf("%x", sha256.Sum256(envelope.Entry))
}
