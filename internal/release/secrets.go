package release

import (
	"github.com/rowmill/rowmill/internal/redact"
	"github.com/rowmill/rowmill/internal/release/lock"
)

// scrub takes credentials out of what people say, before the log keeps it for good. To refuse would delay a rollback.
func scrub(texts ...*string) {
	redactor := redact.BuiltIn()

	for _, text := range texts {
		*text = redactor.Text(*text)
	}
}

// refuseSecrets looks at values, which cannot be scrubbed as those who serve the agent need them as they are.
func refuseSecrets(locked *lock.Lock, refusal *Refusal) {
	redactor := redact.BuiltIn()

	for _, part := range lock.Parts() {
		for _, entry := range locked.Entries[part] {
			if entry.Kind == lock.Value && redactor.Field(entry.Name, entry.Value) != entry.Value {
				refusal.addf("%s.values.%s seems to hold credentials, which the lake would keep for good and publish; "+
					"take them out, or pass --allow-secrets if they are none", part, entry.Name)
			}
		}
	}
}
