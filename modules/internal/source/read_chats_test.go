package source_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/internal/milltest"
)

func TestReadChatsTakesIDsFromAColumnWhereItCan(t *testing.T) {
	const messages = `"messages":[{"role":"user","content":"q"},{"role":"assistant","content":"a"}]`

	mill, key := milltest.New(t), "AKIA"+"ABCDEFGHIJKLMNOP"
	path := mill.Write("c.json", `[{"n":12345678901234567890,"reward":1,`+messages+`},{`+messages+`},{"n":3},
		{"n":"`+key+`",`+messages+`}]`)

	run := mill.Run(logSteps("read_chats", path, "id_column: n"))

	expectRows(t, mill, "_id, trajectory_id, input, output, outcome FROM out",
		"12345678901234567890 12345678901234567890 q a accepted",
		"c.json:2 c.json:2 q a unknown", "c.json:4 c.json:4 q a unknown")
	expectRows(t, mill, "row_id, reason, detail LIKE '%tried tau-bench%OpenAI%' FROM meta.drops",
		"c.json:3 unreadable true")

	warnings := fmt.Sprint(run.Warnings)
	if !strings.Contains(warnings, `no "n"`) || !strings.Contains(warnings, "redacted") {
		t.Errorf("got the warnings %s", warnings)
	}
}
