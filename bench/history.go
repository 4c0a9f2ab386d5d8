package main

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/rowmill/rowmill/internal/history"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/pipelines"
)

const (
	hourlyFile = "hourly.yaml"

	// Each run makes a version of both datasets: the one gains a window, and the other is replaced.
	hourlySpec = `name: hourly
schedule: {cron: "0 * * * *"}
steps:
  - {uses: read_chats, with: {path: chat.jsonl}}
  - {uses: extend, with: {columns: {hour: "'${window.from}'"}}}
  - {uses: window, with: {time: hour}}
  - {uses: dataset, with: {name: all_hours, mode: append}}
  - {uses: dataset, with: {name: last_hour, mode: replace}}
`
	oneChat = `{"messages": [{"role": "user", "content": "Hello"}, {"role": "assistant", "content": "Hi"}]}`
)

// past is a lake with a history of hourly runs. The first is real. The others are commits of what it committed, for
// other windows and with other hashes and names of files, which are never read.
type past struct {
	rowmill, folder, url string

	hours   int
	record  pipelines.Record
	outputs []lake.Output
}

func newPast(ctx context.Context, rowmill, folder string, runs int) (*past, error) {
	p := &past{rowmill: rowmill, folder: folder, url: filepath.Join(folder, fmt.Sprint("lake-", runs))}

	err := errors.Join(os.RemoveAll(p.url), os.WriteFile(filepath.Join(folder, hourlyFile), []byte(hourlySpec), 0o666),
		os.WriteFile(filepath.Join(folder, "chat.jsonl"), []byte(oneChat), 0o666))
	if err = errors.Join(err, p.run()); err != nil {
		return nil, err
	}

	h, err := history.Open(ctx, p.url)
	if err != nil {
		return nil, err
	}

	if err := p.learn(ctx, h); err != nil {
		return nil, err
	}

	for p.hours < runs && err == nil {
		err = p.commit(ctx, h, p.nextHour())
	}

	return p, err
}

// learn takes the real run as the pattern of the others.
func (p *past) learn(ctx context.Context, h *history.History) error {
	run, err := h.Find(ctx, "")
	if err != nil {
		return err
	}

	p.record = run.Record

	for _, output := range run.Outputs {
		v, err := h.Catalog.Find(ctx, output.Dataset)
		if err != nil {
			return err
		}

		p.outputs = append(p.outputs, lake.Output{
			Name: v.Name, Purpose: v.Purpose, Append: output.AppendedSHA256 != "", Layout: v.Layout, Metadata: v.Metadata,
			Segment: v.Segments[0],
		})
	}

	return nil
}

func hour(n int) lake.Window {
	from := time.Date(2020, 1, 1, n, 0, 0, 0, time.UTC)

	return lake.Window{From: from, To: from.Add(time.Hour)}
}

func (p *past) nextHour() lake.Window {
	p.hours++

	return hour(p.hours - 1)
}

func (p *past) command(args ...string) error {
	_, err := output(p.folder, p.rowmill, append(args, "--lake", p.url)...)

	return err
}

func (p *past) run() error {
	return p.command("run", hourlyFile, "--window", p.nextHour().String())
}

// commit writes both entries of a run.
func (p *past) commit(ctx context.Context, h *history.History, window lake.Window) error {
	unique := func() string { return strings.ToLower(rand.Text()) }
	hash := func() string { return fmt.Sprintf("%x", sha256.Sum256([]byte(unique()))) }

	record := p.record
	record.RunID, record.Window = time.Now().UTC().Format("20060102-150405-")+unique()[:8], pipelines.Window(window)

	report := lake.Report{RunID: record.RunID, Record: func([]*lake.Summary) any { return record }}
	if err := h.Lake.Publish(ctx, h.Catalog, report); err != nil {
		return err
	}

	report.Outputs = slices.Clone(p.outputs)
	report.Window = &lake.WindowRun{
		Window: window, Pipeline: record.Pipeline, Version: record.Version, SpecSHA256: record.SpecSHA256,
		RunID: record.RunID,
	}

	for i := range report.Outputs {
		s := &report.Outputs[i].Segment
		s.Provenance = lake.Provenance{Pipeline: record.Pipeline, Window: window}
		s.ContentSHA256, s.UnorderedSHA256, s.Shards = hash(), hash(), slices.Clone(s.Shards)
		s.Shards[0].Path, s.Shards[0].Hash = "datasets/"+report.Outputs[i].Name+"/"+unique()+".parquet", "sha256:"+hash()
	}

	return h.Lake.Publish(ctx, h.Catalog, report)
}
