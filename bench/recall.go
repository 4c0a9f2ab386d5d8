package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"github.com/rowmill/rowmill/bench/internal/timed"
	"github.com/rowmill/rowmill/internal/recall/receipt"
)

const (
	fewCases = 1000

	// queriesInRound are put to each server, one at a time.
	queriesInRound = 1000

	memorySpec = `name: memory
params: {cases: 1}
steps:
  - {uses: read_chats, with: {path: tickets.jsonl}}
  - {uses: filter, with: {where: "CAST(split_part(_id, ':', 2) AS BIGINT) <= ${cases}"}}
  - {uses: cases}
  - {uses: dataset, with: {name: memory}}
`
)

// recallServer is `rowmill mcp` on a lake of its own, with its log on, and what a client has seen of it.
type recallServer struct {
	cases      int
	command    *exec.Cmd
	complaints bytes.Buffer
	session    *mcp.ClientSession

	startUp time.Duration
	took    []time.Duration

	// right counts the replies whose first case is of the query's topic.
	right, approximate int
}

// measureRecall puts the same new tickets to a server of many cases, and to one that has the first tenth of those.
func (b *bench) measureRecall(ctx context.Context) (err error) {
	d := newDesk(b.seed)

	err = errors.Join(d.write(filepath.Join(b.folder, "tickets.jsonl"), b.cases),
		os.WriteFile(filepath.Join(b.folder, "memory.yaml"), []byte(memorySpec), 0o666))

	servers := []*recallServer{{cases: b.cases}, {cases: b.cases / 10}}
	for _, s := range servers {
		if err == nil {
			err = s.start(ctx, b)
		}
	}

	for i := 0; i < b.rounds*queriesInRound && err == nil; i++ {
		t := d.ticket()

		// Every other query is from a run that is half done. The servers take turns to go first.
		t.calls = t.calls[:i%2*len(t.calls)/2]
		err = errors.Join(servers[i/2%2].ask(ctx, t), servers[1-i/2%2].ask(ctx, t))
	}

	if err = errors.Join(err, servers[0].stop(), servers[1].stop()); err != nil {
		return err
	}

	return reportRecall(servers[0], servers[1])
}

func (s *recallServer) start(ctx context.Context, b *bench) (err error) {
	url := filepath.Join(b.folder, fmt.Sprint("cases-", s.cases))
	if err := os.RemoveAll(url); err != nil {
		return err
	}

	_, err = output(b.folder, b.rowmill, "run", "memory.yaml", "--set", fmt.Sprint("cases=", s.cases), "--lake", url)
	if err != nil {
		return err
	}

	s.command = exec.Command(b.rowmill, "mcp", "--cases", "memory", "--lake", url)
	s.command.Stderr = &s.complaints

	began, client := time.Now(), mcp.NewClient(&mcp.Implementation{Name: "bench", Version: "1"}, nil)
	s.session, err = client.Connect(ctx, &mcp.CommandTransport{Command: s.command}, nil)
	s.startUp = time.Since(began)

	return err
}

func (s *recallServer) ask(ctx context.Context, t ticket) error {
	began := time.Now()

	result, err := s.session.CallTool(ctx, &mcp.CallToolParams{
		Name: receipt.Tool, Arguments: map[string]any{"task": t.text, "calls": t.calls},
	})
	if err != nil {
		return err
	}

	s.took = append(s.took, time.Since(began))

	reply := result.Content[0].(*mcp.TextContent).Text
	if result.IsError {
		return errors.New(reply)
	}

	if gjson.Get(reply, "cases.0.task_id").Str == t.topic {
		s.right++
	}

	if gjson.Get(reply, "approximate").Bool() {
		s.approximate++
	}

	return nil
}

func (s *recallServer) stop() error {
	if s.session == nil {
		return nil
	}

	if err := s.session.Close(); err != nil {
		return fmt.Errorf("%s: %w\n%s", s.command, err, &s.complaints)
	}

	if served := fmt.Sprintf("Serving %d cases ", s.cases); !bytes.Contains(s.complaints.Bytes(), []byte(served)) {
		return fmt.Errorf("%s did not say %q:\n%s", s.command, served, &s.complaints)
	}

	return nil
}

func (s *recallServer) percentile(p int) time.Duration {
	return slices.Sorted(slices.Values(s.took))[(len(s.took)*p+99)/100-1]
}

func reportRecall(many, few *recallServer) error {
	out := newTable("CASES\tP50 MS\tP95 MS\tP99 MS\tSTART-UP SECONDS\tPEAK MB\tRIGHT TOPIC FIRST\tAPPROXIMATE")

	for _, s := range []*recallServer{few, many} {
		ms := func(p int) float64 { return s.percentile(p).Seconds() * 1000 }
		share := func(n int) float64 { return 100 * float64(n) / float64(len(s.took)) }

		fmt.Fprintf(out, "%d\t%.2f\t%.2f\t%.2f\t%.2f\t%d\t%.1f%%\t%.1f%%\n", s.cases, ms(50), ms(95), ms(99),
			s.startUp.Seconds(), timed.Peak(s.command.ProcessState)/1e6, share(s.right), share(s.approximate))
	}

	p95 := ratio{above: many.percentile(95), below: few.percentile(95), target: 3, atMost: true}
	fmt.Fprintf(out, "\nP95 over %d cases / over %d\t%s\n\n", many.cases, few.cases, p95.verdict())

	return out.Flush()
}
