package mcpserver

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/rowmill/rowmill/internal/unfit"
)

// TokenVariable is the environment variable with the bearer token that callers over HTTP must send.
const TokenVariable = "ROWMILL_MCP_TOKEN"

const (
	path        = "/mcp"
	leastToken  = 16
	mostBytes   = 1 << 20
	readTimeout = 30 * time.Second

	// drainFor is how long the requests that are going on get to finish, once the server is told to stop.
	drainFor = 3 * time.Second
)

// Endpoint is an address that is listened on.
type Endpoint struct {
	net.Listener

	token string
}

// Listen takes HOST:PORT. Without a token, which may be empty, the host must be a loopback one.
func Listen(address, token string) (*Endpoint, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, unfit.Errorf("--http takes HOST:PORT, such as 127.0.0.1:8765, not %q", address)
	}

	// What the name resolves to is not ours to say.
	if strings.EqualFold(host, "localhost") {
		host = "127.0.0.1"
	}

	token = strings.TrimSpace(token)
	ip, _ := netip.ParseAddr(host)

	switch {
	case token == "" && !ip.IsLoopback():
		return nil, unfit.Errorf("other machines could reach %s; listen on 127.0.0.1, or put a token in $%s",
			address, TokenVariable)
	case token != "" && len(token) < leastToken:
		return nil, unfit.Errorf("$%s could be guessed; give it at least %d characters", TokenVariable, leastToken)
	}

	listener, err := net.Listen("tcp", net.JoinHostPort(host, port))
	if err != nil {
		return nil, err
	}

	return &Endpoint{listener, token}, nil
}

// URL returns what a client is to be given.
func (e *Endpoint) URL() string { return "http://" + e.Addr().String() + path }

// Serve speaks streamable HTTP until ctx is cancelled. When it returns, no call is going on.
func (s *Server) Serve(ctx context.Context, at *Endpoint) error {
	// The SDK refuses a request to a loopback address under another Host, which is what DNS rebinding makes.
	calls := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return s.mcp }, &mcp.StreamableHTTPOptions{
		Stateless: true, JSONResponse: true, MaxRequestBodyBytes: mostBytes, PropagateRequestCancellation: true,
	})

	var busy sync.RWMutex

	routes := http.NewServeMux()
	routes.HandleFunc(path, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case !at.admits(r):
			w.Header().Set("WWW-Authenticate", "Bearer")
			http.Error(w, "the bearer token is missing or wrong", http.StatusUnauthorized)
		case busy.TryRLock():
			defer busy.RUnlock()

			calls.ServeHTTP(w, r)
		default:
			http.Error(w, "the server is stopping", http.StatusServiceUnavailable)
		}
	})

	server := &http.Server{Handler: http.NewCrossOriginProtection().Handler(routes), ReadTimeout: readTimeout}
	ended := make(chan error, 1)

	go func() { ended <- server.Serve(at) }()

	var err error

	select {
	case err = <-ended:
	case <-ctx.Done():
	}

	draining, stop := context.WithTimeout(context.WithoutCancel(ctx), drainFor)
	defer stop()

	if server.Shutdown(draining) != nil {
		err = errors.Join(err, server.Close())
	}

	busy.Lock() // for good: Close does not wait for handlers

	return err
}

func (e *Endpoint) admits(r *http.Request) bool {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	given, wanted := sha256.Sum256([]byte(strings.TrimSpace(token))), sha256.Sum256([]byte(e.token))

	return e.token == "" || strings.EqualFold(scheme, "Bearer") && subtle.ConstantTimeCompare(given[:], wanted[:]) == 1
}
