package label_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/label"
)

func TestWhatAModelMayWrite(t *testing.T) {
	text := func(name string) arrow.Field { return columns.Field(name, arrow.BinaryTypes.String) }
	schema := arrow.NewSchema([]arrow.Field{
		text("said"), label.Field("said"), text("sold"), text("sold_by"), text("made_by"), label.Field("gone"),
	}, nil)

	if got := label.Columns(schema); !slices.Equal(got, []string{"said"}) {
		t.Errorf("the labelled columns are %v", got)
	}

	for column, want := range map[string]string{
		"new": "", "said": "", "": "needs a name", "Outcome": "really ended", "outcome_source": "really ended",
		"_ID": "identifies", "sold": `"sold"`, "SAID": `"said"`, "made": `"made_by"`, "said_by": `"said_by"`,
	} {
		err := label.Check(schema, column)
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", column, err, want)
		}
	}
}

func TestMarks(t *testing.T) {
	// From: printf '\0\0\0\0\0\0\0\1a\0\0\0\0\0\0\0\0' | sha256sum
	const hash = "6aa98e17c109dd8e2ae23a478ceb48e193c730289ba48d741388a3cc8b38ef4f"

	marks := label.NewBuilder(label.Hash("a", ""))
	marks.AppendNull()
	marks.Append("small")

	want := `{"source":"model","model":"small","prompt_sha256":"` + hash + `"}`
	if got := string(columns.AppendJSON(nil, marks.NewArray(), 1)); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
