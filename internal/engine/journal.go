package engine

import (
	"errors"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/lake"
)

func (p *planner) Journal(topic, name string) []dag.Event {
	// To the catalog, no name stands for the whole topic.
	if name == "" {
		return nil
	}

	stored, err := p.compiler.engine.Catalog.Events(p.ctx, lake.Journal{Topic: topic, Name: name})
	if err != nil {
		p.failure = errors.Join(p.failure, err)

		return nil
	}

	var events []dag.Event
	for _, event := range stored {
		events = append(events, dag.Event{Kind: event.Kind, Body: event.Body, By: event.By, At: event.At})
	}

	p.DependsOn(hashOf(topic, name, events))

	return events
}
