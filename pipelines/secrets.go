package pipelines

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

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
	redactor, err := redact.New(redact.Rules{})
	if err != nil {
		return err
	}

	stored, err := p.mill.Catalog.SpecText(ctx, p.spec.Name, p.spec.Version)
	if err != nil {
		return err
	}

	var places []string

	if text := plainText(p.text); !bytes.Equal(stored, p.text) {
		for _, found := range redactor.Find(text) {
			places = append(places,
				fmt.Sprintf("%s:%d (%s)", p.spec.File, 1+strings.Count(text[:found.Start], "\n"), found.Kind))
		}
	}

	for _, name := range slices.Sorted(maps.Keys(p.config.Params)) {
		if value := p.config.Params[name]; redactor.Field(name, value) != value {
			places = append(places, "the value set for "+name)
		}
	}

	if redactor.Text(p.Note) != p.Note {
		places = append(places, "the note")
	}

	if len(places) == 0 {
		return nil
	}

	return lake.Refusef("there seem to be credentials in %s, and the lake would keep them for good; "+
		"take them out, or pass --allow-secrets if they are none", strings.Join(slices.Compact(places), ", "))
}
