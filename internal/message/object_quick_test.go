package message

import (
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

func randomJSON(random *rand.Rand, depth int) string {
	scalars := []string{
		`"a"`, `""`, `"x\\"`, `"\"}{\n"`, `"\u00e9\ud83d\ude00"`, `"\ud83d!"`, "null", "true", "-1.5e3", "7 ", " false",
	}

	kind := random.IntN(4)
	if depth == 0 || depth < 3 && kind == 0 {
		members := make([]string, random.IntN(5))
		for i := range members {
			members[i] = []string{`"role":`, ` "toolCalls": `, `"a\tb" :`}[random.IntN(9)/4] + randomJSON(random, depth+1)
		}

		return "{" + strings.Join(members, ",") + "}"
	}

	if depth < 3 && kind == 1 {
		return "[" + randomJSON(random, depth+1) + ", " + randomJSON(random, depth+1) + "]"
	}

	return scalars[random.IntN(len(scalars))]
}

func TestPlainObjectsHaveTheFieldsThatGJSONFinds(t *testing.T) {
	random, plain := rand.New(rand.NewPCG(1, 2)), 0

	for range 5000 {
		text := randomJSON(random, 0)
		if at := 1 + random.IntN(4*len(text)); at < len(text) {
			text = text[:at] + text[at+1:]
		}

		got, ok := object(nil).fillQuickly(text)
		if !ok {
			continue
		}

		want := object(nil).fillAny(gjson.Parse(text))
		for i := range want {
			want[i].value.Index = 0
		}

		if plain++; !reflect.DeepEqual(got, want) {
			t.Fatalf("%s: got %v, want %v", text, got, want)
		}
	}

	if plain < 1000 {
		t.Errorf("only %d objects were plain", plain)
	}
}
