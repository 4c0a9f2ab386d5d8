package source_test

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rowmill/rowmill/internal/milltest"
	"github.com/rowmill/rowmill/pipelines"
)

const fakeKey = "AKIA" + "ABCDEFGHIJKLMNOP"

// expectOwn compares the columns that follow the trajectory's in the dataset "out", each as its name and type.
func expectOwn(t *testing.T, mill *milltest.Mill, want ...string) {
	t.Helper()

	var got []string

	own := false
	for _, column := range mill.Version("out").Columns {
		if own {
			got = append(got, column.Name+" "+column.TypeName())
		}

		own = own || column.Name == "content_level"
	}

	if fmt.Sprintf("%q", got) != fmt.Sprintf("%q", want) {
		t.Errorf("columns\n got %q\nwant %q", got, want)
	}
}

func expectWarned(t *testing.T, run *pipelines.Record, parts ...string) {
	t.Helper()

	for _, part := range parts {
		if !strings.Contains(strings.Join(run.Warnings, "\n"), part) {
			t.Errorf("no warning has %q in %q", part, run.Warnings)
		}
	}
}

// expectNowhere searches the dataset "out", and the bytes of the log and the work files, which are not compressed.
func expectNowhere(t *testing.T, mill *milltest.Mill, secrets ...string) {
	t.Helper()

	all := fmt.Append(nil, mill.SQL("SELECT to_json(out)::VARCHAR FROM out"))

	err := filepath.WalkDir(mill.Lake, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}

		content, err := os.ReadFile(path)
		all = append(all, content...)

		return err
	})
	if err != nil {
		t.Fatal(err)
	}

	for _, secret := range secrets {
		if bytes.Contains(all, []byte(secret)) {
			t.Errorf("the lake has %q", secret)
		}
	}
}

func TestOtherFieldsBecomeTypedColumns(t *testing.T) {
	mill := milltest.New(t)
	mill.Write("in/a.jsonl", chatsWith(`"score":1,"tags":[],"Cost":"high","_id":"x","v":1,"task_id":"t"`))
	mill.Write("in/b.jsonl", chatsWith(`"score":0.5,"tags":["a"],"Score":true,"v":[1],"":2`, `"late":{"n":3}`))

	run := mill.Run(logSteps("read_chats", mill.Dir+"/in", ""))

	expectOwn(t, mill, "score float64", "tags list<string>", "source_Cost string", "source_id string", "v string",
		"Score_2 bool", "unnamed int64", "late struct<n: int64>")
	expectRows(t, mill, "_id, task_id, score, tags::TEXT, source_Cost, source_id, v, Score_2, late.n FROM out",
		"a.jsonl:1 t 1.0 [] high x 1", "b.jsonl:1 0.5 [a] [1] true", "b.jsonl:2 3")
	expectWarned(t, run, `"Cost" is kept as "source_Cost"`, `column "v" is sometimes a number, sometimes an array`)
}

func TestAFieldKeepsItsNameBeforeOneThatIsRenamed(t *testing.T) {
	mill := milltest.New(t)
	mill.Run(logSteps("read_chats", mill.Write("c.jsonl", chatsWith(`"gaps":1,"source_gaps":2`)), ""))

	expectRows(t, mill, "source_gaps, source_gaps_2 FROM out", "2 1")
}

func manyKeys(prefix string, n int) string {
	fields := make([]string, n)
	for i := range fields {
		fields[i] = fmt.Sprintf(`"%s%d":%d`, prefix, i, i)
	}

	return strings.Join(fields, ",")
}

func TestOddRecordsDoNotBlowUpTheColumns(t *testing.T) {
	mill := milltest.New(t)

	run := mill.Run(logSteps("read_chats",
		mill.Write("c.jsonl", chatsWith(`"n":1`, `"n":"text","split":"dev",`+manyKeys("k", 20_000))), ""))

	expectOwn(t, mill, "split string", "n int64", "other_fields string")
	expectRows(t, mill, "n, split, other_fields ->> 'n', other_fields ->> 'k19999' FROM out", "1", "dev text 19999")
	expectWarned(t, run, `kept as JSON text in "other_fields"`)

	// Each record has keys of its own: more than get a column, and then more than a survey keeps track of.
	for records, columns := range map[int]string{3: "201", 120: "1"} {
		var fields []string
		for i := range records {
			fields = append(fields, manyKeys(fmt.Sprint("r", i, "_"), 100))
		}

		mill.Run(logSteps("read_chats", mill.Write("c.jsonl", chatsWith(fields...)), ""))

		expectRows(t, mill, "count(*) FROM (DESCRIBE out) WHERE column_name ~ 'r\\d.*|other_fields'", columns)
		expectRows(t, mill, "other_fields ->> 'r2_99' FROM out WHERE _id = 'c.jsonl:3'", "99")
	}
}

func TestOtherFieldsAreRedacted(t *testing.T) {
	mill := milltest.New(t)
	path := mill.Write("c.jsonl", chatsWith(
		`"note":"use `+fakeKey+`","`+fakeKey+`":1,"env":{"password":"hunter2","`+fakeKey+`":1},"account":77123456`,
		`"env":{"`+fakeKey+`":"mixed"},"prompt_ids":[5,6]`,
		`"note":"`+fakeKey+`","prompt_ids":[424242],"`+fakeKey+`":"mixed"`))

	run := mill.Run(logSteps("read_chats", path, "redact: {keys: [account]}"))

	expectRows(t, mill, "note, env.password, account, prompt_ids::TEXT FROM out",
		"use [REDACTED:aws_access_key] [REDACTED:password]", "[5, 6]", "[REDACTED:aws_access_key]")
	expectWarned(t, run, `column "env" has a part that is sometimes`)
	expectNowhere(t, mill, fakeKey, "hunter2", "77123456", "424242")

	mill.Run(logSteps("read_chats", path, "redact: false"))
	expectRows(t, mill, `note, "`+fakeKey+`", account FROM out LIMIT 1`, "use "+fakeKey+" 1 77123456")
}

func TestTokensBesideARedactedConversationAreWithheld(t *testing.T) {
	mill := milltest.New(t)
	line := `{"messages":[{"role":"user","content":%q}],"extra":{"prompt_ids":[1]},"raw":"{\"token_ids\":[2]}"}` + "\n"

	mill.Run(logSteps("read_chats", mill.Write("c.jsonl", fmt.Sprintf(line+line, "q", fakeKey)), ""))
	expectRows(t, mill, "extra.prompt_ids::TEXT, raw FROM out",
		`[1] {"token_ids":[2]}`, `{"token_ids":"[REDACTED:token_ids]"}`)
}

func TestOtherFieldsFollowTheContentLevel(t *testing.T) {
	mill := milltest.New(t)
	path := mill.Write("c.jsonl", chatsWith(`"n":3,"ticket_id":"T-1","about":{"who":["Ann Lee"],"token_ids":[424242]},`+
		`"where does Ann Lee live":"Elm Street"`))

	for _, level := range []string{"structured", "digest"} {
		mill.Run(logSteps("read_chats", path, "content: "+level))

		expectRows(t, mill, "n, ticket_id, about.who[1][:8] FROM out", "3 T-1 [text:7:")
		expectNowhere(t, mill, "Ann Lee", "Elm Street", "424242")
	}
}

type tableMessage struct {
	Role    string `parquet:"role"`
	Content string `parquet:"content"`
}

type tableChat struct {
	Messages []tableMessage `parquet:"messages,list"`
	Reward   float64        `parquet:"reward"`
	Rank     int32          `parquet:"rank"`
	At       time.Time      `parquet:"at,timestamp(microsecond)"`
	Vector   []float32      `parquet:"vector,list"`
	Image    []byte         `parquet:"image"`
	Output   string         `parquet:"output,optional"`
	Metadata string         `parquet:"metadata"`
	Empty    *int32         `parquet:"empty"`
}

func TestColumnsOfParquetKeepTheirTypes(t *testing.T) {
	mill := milltest.New(t)
	chat := tableChat{
		[]tableMessage{{"user", "q"}, {"assistant", "a"}},
		1, 4, time.Date(2026, 1, 2, 3, 4, 5, 6000, time.UTC),
		[]float32{0.5},
		[]byte{0xff},
		fakeKey, `{"split":"test"}`, nil,
	}

	path := mill.Write("in/a.parquet", parquetOf(t, []tableChat{{}, chat}))
	run := mill.Run(logSteps("read_chats", path, ""))

	expectOwn(t, mill, "split string", "rank int32", "at timestamp(us,UTC)", "vector list<float32>",
		"image binary", "source_output string", "metadata string", "empty int32")
	expectRows(t, mill, `_id, output, outcome, split, rank, "at", vector::TEXT, hex(image), source_output FROM out`,
		"a.parquet:2 a accepted test 4 2026-01-02 03:04:05.000006+00 [0.5] FF [REDACTED:aws_access_key]")
	expectRows(t, mill, "row_id, reason FROM meta.drops", "a.parquet:1 unreadable")
	expectWarned(t, run, `"output" is kept as "source_output"`)

	// Beside other files, types widen or else become text.
	mill.Write("in/b.jsonl", chatsWith(`"rank":0.5,"vector":"none"`))
	run = mill.Run(logSteps("read_chats", filepath.Dir(path), ""))

	expectRows(t, mill, "rank, vector, typeof(vector) FROM out", "4.0 [0.5] VARCHAR", "0.5 none VARCHAR")
	expectWarned(t, run, `column "vector" has different types`)
}

func TestIntegersThatAFloatWouldRoundBecomeText(t *testing.T) {
	type row struct {
		Messages []tableMessage `parquet:"messages,list"`
		Huge     int64          `parquet:"huge"`
		Small    int64          `parquet:"small"`
		Share    float64        `parquet:"share"`
	}

	mill := milltest.New(t)
	path := mill.Write("in/a.parquet", parquetOf(t, []row{{[]tableMessage{{"user", "q"}}, 1<<53 + 1, 1 << 53, 0.5}}))
	mill.Write("in/b.jsonl", chatsWith(`"huge":0.5,"small":0.5,"share":-1000000000000000000`))

	run := mill.Run(logSteps("read_chats", filepath.Dir(path), ""))

	expectOwn(t, mill, "huge string", "small float64", "share string")
	expectRows(t, mill, "huge, share FROM out", "9007199254740993 0.5", "0.5 -1000000000000000000")
	expectWarned(t, run, `column "huge" has integers that do not fit`)
}

func TestReadChatsReadsCSV(t *testing.T) {
	mill := milltest.New(t)
	list := `"[{""role"":""user"",""content"":""1.50""}]"`

	run := mill.Run(logSteps("read_chats", mill.Write("c.csv", "\ufeffmessages;reward;n;code;ok\r\n"+
		list+";1;2;007;true\r\n"+list+";0;2.5;12;\r\n"), ""))

	expectOwn(t, mill, "n float64", "code string", "ok bool")
	expectRows(t, mill, "input, outcome, n, code, ok FROM out", "1.50 accepted 2.0 007 true", "1.50 failed 2.5 12")

	if len(run.Warnings) > 0 {
		t.Errorf("got the warnings %q", run.Warnings)
	}
}
