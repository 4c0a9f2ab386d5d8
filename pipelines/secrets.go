package pipelines

import (
	"bytes"
	"context"
	"maps"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/internal/redact"
)

// PlainText returns the version's text in UTF-8, without a byte order mark.
func (v *Version) PlainText() string {
	return plainText(v.Text)
}

func plainText(text []byte) string {
	plain, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), text) // It has been parsed, so it decodes.

	return string(plain)
}

// refuseSecrets keeps credentials out of the log, from which nothing is ever erased. A text that the log has already
// can do no more harm.
func (p *promotion) refuseSecrets(ctx context.Context) error {
	stored, err := p.mill.Catalog.SpecText(ctx, p.spec.Name, p.spec.Version)
	if err != nil {
		return err
	}

	redactor := redact.BuiltIn()

	var places []string
	if !bytes.Equal(stored, p.text) {
		places = redactor.Places(p.spec.File, plainText(p.text))
	}

	for _, name := range slices.Sorted(maps.Keys(p.config.Params)) {
		if value := p.config.Params[name]; redactor.Field(name, value) != value {
			places = append(places, "the value set for "+name)
		}
	}

	if redactor.Text(p.Note) != p.Note {
		places = append(places, "the note")
	}

	return lake.RefuseSecrets(places)
}
