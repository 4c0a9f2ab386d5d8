//go:build integration

package integration

import (
	"testing"
	"time"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/erasure"
	"github.com/rowmill/rowmill/internal/recall"
	"github.com/rowmill/rowmill/internal/recall/receipt"
	"github.com/rowmill/rowmill/internal/recall/served"
	"github.com/rowmill/rowmill/modules"
	"github.com/rowmill/rowmill/pipelines"
	"github.com/rowmill/rowmill/sinks"
)

func TestRecallOnS3FollowsAnErasureWithinFiveSeconds(t *testing.T) {
	startMinIO(t)

	ctx, mill := t.Context(), millOnS3(t, "recall")
	said := []map[string]string{{"role": "user", "content": "Refund it."}, {"role": "assistant", "content": "Done."}}
	runs := mill.JSONL([]map[string]any{{"user_id": "ann", "messages": said}, {"user_id": "bob", "messages": said}})

	mill.Run("- {uses: read_chats, with: {path: '" + runs + "'}}\n- uses: cases\n- {uses: dataset, with: {name: memory}}")

	registry, err := dag.NewRegistry(modules.All(), sinks.All())
	must(t, err)

	service, err := served.Open(ctx, pipelines.Config{Modules: registry, Lake: mill.Lake},
		served.Options{Cases: "memory", Budget: recall.DefaultBudget, Warn: func(text string) { t.Error(text) }})
	must(t, err)

	expect := func(cases int) {
		reply, err := service.Recall(ctx, served.Request{Task: "Refund it."})
		if must(t, err); len(reply.Cases) != cases {
			t.Errorf("got %+v, want %d cases", reply.Cases, cases)
		}
	}

	expect(2)

	_, err = erasure.Erase(ctx, mill.History().Lake, "user_id = 'ann'", erasure.Options{})
	must(t, err)

	time.Sleep(5 * time.Second)
	expect(1)
	must(t, service.Close(ctx))

	log, err := mill.History().Catalog.Find(ctx, receipt.Dataset)
	if must(t, err); log.Rows != 2 {
		t.Errorf("the log has %d rows, want 2", log.Rows)
	}
}
