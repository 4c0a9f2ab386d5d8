// Package gatewaytest is an OpenAI-compatible gateway on loopback that answers as a test or a benchmark tells it to.
package gatewaytest

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"github.com/rowmill/rowmill/llm"
)

// Request is what the gateway was asked.
type Request struct {
	Path   string
	Header http.Header
	Body   string
	Time   time.Time

	Model    string
	Messages []llm.Message
	Tools    []llm.Tool

	// Format is the type of the response_format, if there is one.
	Format string

	// Input has the texts of a request for embeddings.
	Input []string

	// Attempt counts the earlier requests with the same messages or input.
	Attempt int
}

// Last returns the content of the last message.
func (r Request) Last() string {
	if len(r.Messages) == 0 {
		return ""
	}

	return r.Messages[len(r.Messages)-1].Content
}

// Get returns the value at a path in the body, such as "response_format.json_schema.strict".
func (r Request) Get(path string) gjson.Result { return gjson.Get(r.Body, path) }

// Handler answers a request. It is called by many goroutines at once.
type Handler func(Request) Reply

// Server serves chat completions, embeddings and a list of models, below /v1.
type Server struct {
	// URL is a role's base_url.
	URL string

	server *httptest.Server

	mu       sync.Mutex
	handler  Handler
	models   []string
	forgets  bool
	count    int
	requests []Request
	attempts map[[sha256.Size]byte]int
}

// New starts a server that ends with the test.
func New(t interface{ Cleanup(func()) }, handler Handler) *Server {
	s := Start(handler)
	t.Cleanup(s.Close)

	return s
}

// Start starts a server that the caller must close.
func Start(handler Handler) *Server {
	s := Unstarted(handler)
	s.server = httptest.NewServer(s)
	s.URL = s.server.URL + "/v1"

	return s
}

// Unstarted returns a server that listens nowhere, for use as an [http.Handler].
func Unstarted(handler Handler) *Server {
	return &Server{handler: handler, attempts: map[[sha256.Size]byte]int{}}
}

// Close stops the server. It may be called again.
func (s *Server) Close() {
	s.server.CloseClientConnections()
	s.server.Close()
}

// Handle replaces the handler.
func (s *Server) Handle(handler Handler) { s.locked(func() { s.handler = handler }) }

// List sets the names that /v1/models gives.
func (s *Server) List(models ...string) { s.locked(func() { s.models = models }) }

// Forget makes the server only count requests from now on, so that it does not grow. Every Attempt is then 0.
func (s *Server) Forget() { s.locked(func() { s.forgets = true }) }

// Count returns how many requests the handler was given.
func (s *Server) Count() (count int) {
	s.locked(func() { count = s.count })

	return count
}

// Requests returns those that the handler was given, as they arrived.
func (s *Server) Requests() (requests []Request) {
	s.locked(func() { requests = slices.Clone(s.requests) })

	return requests
}

func (s *Server) locked(do func()) {
	s.mu.Lock()
	defer s.mu.Unlock()

	do()
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch r.Method + " " + r.URL.Path {
	case "GET /v1/models":
		s.list(w)
	case "POST /v1/chat/completions", "POST /v1/embeddings":
		s.answer(w, r)
	default:
		http.NotFound(w, r)
	}
}

func (s *Server) list(w http.ResponseWriter) {
	data := []object{}

	s.locked(func() {
		for _, name := range s.models {
			data = append(data, object{"id": name, "object": "model"})
		}
	})

	_ = json.NewEncoder(w).Encode(object{"object": "list", "data": data})
}

func (s *Server) answer(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}

	request := decode(r, string(body))
	reply := s.record(&request)(request)

	select {
	case <-time.After(reply.Delay):
	case <-r.Context().Done():
		return
	}

	w.Header().Set("Content-Type", "application/json")
	maps.Copy(w.Header(), reply.Header)
	w.WriteHeader(cmp.Or(reply.Status, http.StatusOK))
	_, _ = io.Copy(w, strings.NewReader(reply.encode(request)))
}

func (s *Server) record(request *Request) Handler {
	s.mu.Lock()
	defer s.mu.Unlock()

	s.count++

	if !s.forgets {
		asked := sha256.Sum256([]byte(request.Get("messages").Raw + request.Get("input").Raw))
		request.Attempt = s.attempts[asked]
		s.attempts[asked]++
		s.requests = append(s.requests, *request)
	}

	return s.handler
}

func decode(r *http.Request, body string) Request {
	request := Request{Path: r.URL.Path, Header: r.Header, Body: body, Time: time.Now()}
	request.Model, request.Format = request.Get("model").Str, request.Get("response_format.type").Str

	for _, text := range request.Get("input").Array() {
		request.Input = append(request.Input, text.Str)
	}

	for _, tool := range request.Get("tools.#.function").Array() {
		request.Tools = append(request.Tools, llm.Tool{
			Name: tool.Get("name").Str, Description: tool.Get("description").Str, Parameters: tool.Get("parameters").Raw,
		})
	}

	for _, message := range request.Get("messages").Array() {
		request.Messages = append(request.Messages, decodeMessage(message))
	}

	return request
}

func decodeMessage(m gjson.Result) llm.Message {
	message := llm.Message{Role: m.Get("role").Str, Content: m.Get("content").Str, CallID: m.Get("tool_call_id").Str}

	for _, call := range m.Get("tool_calls").Array() {
		message.Calls = append(message.Calls, llm.Call{
			ID: call.Get("id").Str, Name: call.Get("function.name").Str, Arguments: call.Get("function.arguments").Str,
		})
	}

	return message
}
