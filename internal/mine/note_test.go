package mine_test

import (
	"strings"
	"testing"

	"github.com/rowmill/rowmill/internal/asset"
)

func TestANoteTellsWhatGotPastAFault(t *testing.T) {
	const fault = `pay {"card":"c#","sum":5} !> Error: card c# has expired`

	for want, lines := range map[string][]string{
		"- Made the same call again, unchanged.\n": {fault, `pay {"card":"c#","sum":5} -> ok`},
		"- Called `get_cards` before trying again.\n- Went back to the user before trying again.\n" +
			"- Tried again with another `card`.\n": {
			fault, "get_cards {} -> d#", "say: Use d#?", "user: Yes.", `pay {"sum": 5, "card": "d#"} -> ok`,
		},
		"- Did not try again, and went on with `send_invoice`.\n": {fault, "send_invoice {} -> ok"},
	} {
		want = "# When `pay` fails\n\nThe error reads `Error: card … has expired`.\n\n" +
			"Runs that got past it, and succeeded, did this:\n\n" + want
		if got := only(t, thrice(lines...), asset.Note).Content; got != want {
			t.Errorf("got\n%s\nwant\n%s", got, want)
		}
	}

	if found := mined(t, thrice(fault, fault), asset.Note); len(found) > 0 {
		t.Errorf("nothing got past it, but got %+v", found)
	}
}

func TestANoteKeepsNoValues(t *testing.T) {
	for message, want := range map[string]string{
		"Error: no account for Ada Lovelace":                  "`Error: no account for …`",
		"Error: cannot write to ada@example.com":              "`Error: cannot write to …`",
		"Error: login failed with password=correcthorse":      "`Error: login failed with password=…`",
		"Error: can't open '/home/ada/tax' or /tmp/x, ever":   "`Error: can't open … or …, ever`",
		"503 Service Unavailable after 30s":                   "`503 Service Unavailable after …`",
		"Error: a ` here <b>stays</b> [text](x) \x1b]\u202e.": "`` Error: a ` here … [text](x) \\x1b]\\u202e. ``",
	} {
		a := only(t, thrice(`find {"who":"Ada Lovelace"} !> `+message, `find {"who":"#"} -> ok`), asset.Note)
		if !strings.Contains(a.Content, "reads "+want+".\n") {
			t.Errorf("%q gave\n%s", message, a.Content)
		}
	}
}
