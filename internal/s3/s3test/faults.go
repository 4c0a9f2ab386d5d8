package s3test

import (
	"maps"
	"net/http"
	"net/http/httptest"
	"sync"
)

// Refusing answers with an error, and does nothing.
func Refusing(status int, code string) Interceptor {
	return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) { Refuse(w, status, code) }
}

// Passing lets a request through.
func Passing(w http.ResponseWriter, r *http.Request, store http.Handler) {
	store.ServeHTTP(w, r)
}

// Dropping closes the connection, and does nothing.
func Dropping(http.ResponseWriter, *http.Request, http.Handler) {
	panic(http.ErrAbortHandler)
}

// After carries a request out, but lets another interceptor answer it.
func After(answer Interceptor) Interceptor {
	return func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		store.ServeHTTP(httptest.NewRecorder(), r)
		answer(w, r, store)
	}
}

// Cutting sends at most so many bytes of an answer's body, and leaves it to another interceptor to end a longer one.
func Cutting(most int, end Interceptor) Interceptor {
	return func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		whole := httptest.NewRecorder()
		store.ServeHTTP(whole, r)

		maps.Copy(w.Header(), whole.Header())
		w.WriteHeader(whole.Code)
		_, _ = w.Write(whole.Body.Next(most))

		if whole.Body.Len() > 0 {
			_ = http.NewResponseController(w).Flush()

			end(w, r, store)
		}
	}
}

// Ignoring is a store that does not know a header.
func Ignoring(header string) Interceptor {
	return func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		r.Header.Del(header)
		store.ServeHTTP(w, r)
	}
}

// InTurn gives each request of one method to the next interceptor, and all further ones to the last. Other methods
// pass.
func InTurn(method string, turns ...Interceptor) Interceptor {
	var mutex sync.Mutex

	return func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		turn := Passing

		mutex.Lock()
		if r.Method == method {
			turn, turns = turns[0], turns[min(1, len(turns)-1):]
		}
		mutex.Unlock()

		turn(w, r, store)
	}
}
