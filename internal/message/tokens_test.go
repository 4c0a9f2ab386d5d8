package message_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rowmill/rowmill/internal/message"
	"github.com/rowmill/rowmill/internal/trajectory"
)

func TestRecordedTokens(t *testing.T) {
	ids := trajectory.Recorded{Prompt: []int32{1, 0}, Completion: []int32{7, 8}}
	whole := trajectory.Recorded{Prompt: ids.Prompt, Completion: ids.Completion, Logprobs: []float64{-0.5, 0}}

	const (
		prompt = `"prompt_token_ids":[1,0],`
		both   = prompt + `"token_ids":[7,8],`
		unread = trajectory.UnreadTokenIDs
	)

	for _, c := range []struct {
		fields string
		want   trajectory.Recorded
		gap    string
	}{
		{`"metrics":{` + prompt + `"completion_token_ids":[7,8],"logprobs":[-0.5,0]}`, whole, ""},
		{prompt + `"generation_token_ids":["token_id:7","token_id:8"],"generation_log_probs":[-5e-1,0.0]`, whole, ""},
		{`"prompt_ids":[1,0],"response_ids":[7.0,8],"response_mask":[1,1],"response_logprobs":[-0.5,0]`, whole, ""},
		{both + `"logprobs":{"content":[{"token":"a","logprob":-0.5},{"token":"b","logprob":0}]}`, whole, ""},
		{prompt + `"logprobs":{"content":[{"token":"token_id:7","logprob":-0.5},{"id":8,"logprob":0}]}`, whole, ""},
		{both + `"logprobs":[ ],"completion_token_ids":[7,8]`, ids, ""},
		{both + `"logprobs":{"content":null}`, ids, ""},
		{`"token_ids":[7,8]`, trajectory.Recorded{Completion: ids.Completion}, ""},
		{prompt + `"logprobs":{"content":[{"token":"7","logprob":-0.5}]}`, trajectory.Recorded{}, ""},

		{both + `"logprobs":[-0.5]`, ids, unread},
		{both + `"logprobs":[-0.5,null]`, ids, unread},
		{both + `"logprobs":[-0.5,0.3]`, ids, unread},
		{both + `"logprobs":[-0.5,-9999.0]`, ids, unread},
		{both + `"logprobs":{"content":[{"id":7,"logprob":-0.5},{"id":9,"logprob":0}]}`, ids, unread},

		{prompt + `"token_ids":[7,-8]`, trajectory.Recorded{}, unread},
		{prompt + `"token_ids":[7.5,8]`, trajectory.Recorded{}, unread},
		{prompt + `"token_ids":[7,2147483648]`, trajectory.Recorded{}, unread},
		{prompt + `"token_ids":"7 8"`, trajectory.Recorded{}, unread},
		{`"prompt_ids":[null,1],"token_ids":[7,8]`, trajectory.Recorded{}, unread},
		{both + `"response_ids":[7,9]`, trajectory.Recorded{}, unread},
		{both + `"response_mask":[1,0]`, trajectory.Recorded{}, unread},
		{prompt + `"token_ids":"` + message.WithheldTokens + `"`, trajectory.Recorded{}, trajectory.WithheldTokenIDs},
	} {
		read, err := message.ReadList(`[{` + c.fields + `,"role":"assistant"},{"role":"user",` + c.fields + `}]`)
		if err != nil {
			t.Fatal(c.fields, err)
		}

		kind, _, _ := strings.Cut(read[0].TokenGap, ":")
		if diff := cmp.Diff(c.want, read[0].Recorded); diff != "" || kind != c.gap || read[0].Gap != "" {
			t.Errorf("%s: gap %q, -want +got:\n%s", c.fields, read[0].TokenGap, diff)
		}

		if read[1].Recorded.Completion != nil || read[1].TokenGap != "" {
			t.Errorf("%s: the user's message has tokens", c.fields)
		}
	}
}

func TestWithholdTokens(t *testing.T) {
	for _, c := range [][3]string{
		{"llm.prompt_token_ids", `[1,2]`, `#`},
		{"llm.token_ids.0", `1`, `#`},
		{"request.logprobs", `true`, `true`},
		{"a", `{"token_ids" : [1, 2],"b":[{"prompt_ids":[3]}]}`, `{"token_ids" : "#","b":[{"prompt_ids":"#"}]}`},
		{"a", `{"logprobs":{"content":[{"token":"]}"}]},"b":1}`, `{"logprobs":"#","b":1}`},
		{"a", `[{"b":"\\","token_ids":[1,2`, `[{"b":"\\","token_ids":"#"`},
		{"a", `{"logprobs":true,"b":"\"token_ids\":[1]","c":["token_ids",[1]]}`, ""},
		{"a", `x = {"token_ids": [1]}`, ""},
	} {
		want := strings.ReplaceAll(c[2], "#", message.WithheldTokens)
		if want == "" {
			want = c[1]
		}

		if got := message.WithholdTokens(c[0], c[1]); got != want {
			t.Errorf("%s = %s became %s, not %s", c[0], c[1], got, want)
		}
	}
}

func FuzzWithholdTokens(f *testing.F) {
	f.Add(`[{"role":"assistant","content":"\"","token_ids":[1],"logprobs":{"content":[{"id":1,"logprob":-1}]}}]`)

	f.Fuzz(func(t *testing.T, text string) {
		kept := message.WithholdTokens("a", text)
		if json.Valid([]byte(text)) && !json.Valid([]byte(kept)) {
			t.Fatalf("%q is no longer JSON", kept)
		}

		read, _ := message.ReadList(kept)
		for _, turn := range read {
			if turn.Recorded.Completion != nil {
				t.Fatalf("%q still has ids", kept)
			}
		}
	})
}
