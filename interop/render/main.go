// Render lets the tests compare package jinja with transformers. It answers each line of JSON on its standard input
// with one on its standard output.
package main

import (
	"errors"
	"log"
	"time"

	"github.com/rowmill/rowmill/internal/jinja"
	"github.com/rowmill/rowmill/interop/internal/pipe"
)

// request loads a template if it has one. Otherwise it is a conversation for the one that was loaded last. Values
// come as the text of their JSON, which may hold NaN.
type request struct {
	Template *string   `json:"template"`
	Now      time.Time `json:"now"`

	Variables map[string]string `json:"variables"`
	Messages  []string          `json:"messages"`
	Prefixes  []prefix          `json:"prefixes"`
}

type prefix struct {
	Length int  `json:"length"`
	Prompt bool `json:"prompt"`
}

// answer holds two renders of each prefix: by the Renderer that has done all before it, and by a new one.
type answer struct {
	Reused []render `json:"reused"`
	Fresh  []render `json:"fresh"`
}

type render struct {
	Error string   `json:"error,omitempty"`
	Text  string   `json:"text"`
	Spans [][3]int `json:"spans"`
}

type server struct {
	template *jinja.Template
	renderer *jinja.Renderer
	now      time.Time
}

func main() {
	if err := pipe.Serve(new(server).handle); err != nil {
		log.Fatal(err)
	}
}

func (s *server) handle(r request) (answer, error) {
	if r.Template != nil {
		return s.load(r)
	}

	return s.render(r)
}

func (s *server) load(r request) (answer, error) {
	*s = server{}

	template, err := jinja.Parse("template", *r.Template)
	if err == nil {
		*s = server{template, template.NewRenderer(r.Now), r.Now}
	}

	return answer{}, err
}

// render gives the variables origin 1, and the messages 2, 3 and so on.
func (s *server) render(r request) (a answer, err error) {
	if s.template == nil {
		return a, errors.New("no template is loaded")
	}

	variables := []jinja.Entry{{Key: "messages"}, {Key: "add_generation_prompt"}}
	for name, text := range r.Variables {
		value, err := jinja.ParseJSON(text, 1)
		if err != nil {
			return a, err
		}
		variables = append(variables, jinja.Entry{Key: name, Value: value})
	}

	messages := make([]jinja.Value, len(r.Messages))
	for i, text := range r.Messages {
		if messages[i], err = jinja.ParseJSON(text, jinja.Origin(2+i)); err != nil {
			return a, err
		}
	}

	for _, p := range r.Prefixes {
		variables[0].Value, variables[1].Value = jinja.List(messages[:p.Length]), jinja.Bool(p.Prompt)
		a.Reused = append(a.Reused, renderOn(s.renderer, variables))
		a.Fresh = append(a.Fresh, renderOn(s.template.NewRenderer(s.now), variables))
	}

	return a, nil
}

func renderOn(renderer *jinja.Renderer, variables []jinja.Entry) render {
	out, err := renderer.Render(variables)
	if err != nil {
		return render{Error: err.Error()}
	}

	spans := make([][3]int, len(out.Spans))
	for i, span := range out.Spans {
		spans[i] = [3]int{span.Start, span.End, int(span.From)}
	}

	return render{Text: string(out.Text), Spans: spans}
}
