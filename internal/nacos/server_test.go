package nacos_test

import (
	"crypto/md5"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/rowmill/rowmill/internal/nacos"
)

const (
	user     = "deployer"
	password = "p&ss wörd+1"
	token    = "the-token"
)

// server answers as Nacos 2.5.1 or 3.0.3 does with authentication on.
type server struct {
	v3 bool

	mutex   sync.Mutex
	configs map[string]string
}

// start returns the address of a server, up to the data id.
func start(t *testing.T, handler http.Handler) string {
	t.Setenv(nacos.UserVariable, user)
	t.Setenv(nacos.PasswordVariable, password)

	running := httptest.NewServer(handler)
	t.Cleanup(running.Close)

	return strings.Replace(running.URL, "http", "nacos", 1)
}

func newServer(v3 bool) http.Handler {
	s, mux := &server{v3: v3, configs: map[string]string{}}, http.NewServeMux()

	if v3 {
		mux.HandleFunc("POST /nacos/v3/auth/user/login", login)
		mux.HandleFunc("/nacos/v3/admin/cs/config", s.config)
	} else {
		mux.HandleFunc("POST /nacos/v1/auth/login", login)
		mux.HandleFunc("/nacos/v1/cs/configs", s.config)
	}

	return mux
}

func login(w http.ResponseWriter, r *http.Request) {
	if r.PostFormValue("username") != user || r.PostFormValue("password") != password {
		http.Error(w, "user not found!", http.StatusForbidden)
		return
	}

	fmt.Fprintf(w, `{"accessToken":%q,"tokenTtl":18000}`, token)
}

func (s *server) config(w http.ResponseWriter, r *http.Request) {
	s.mutex.Lock()
	defer s.mutex.Unlock()

	key := fmt.Sprint([]string{r.FormValue("tenant"), r.FormValue("group"), r.FormValue("dataId")})
	if s.v3 {
		key = fmt.Sprint([]string{r.FormValue("namespaceId"), r.FormValue("groupName"), r.FormValue("dataId")})
	}

	switch old, exists := s.configs[key]; {
	case r.Header.Get("Authorization") != "Bearer "+token:
		http.Error(w, `{"status":403,"error":"Forbidden","message":"user not found!"}`, http.StatusForbidden)
	case r.Method == http.MethodPost && exists && r.Header.Get("casMd5") != "" &&
		r.Header.Get("casMd5") != fmt.Sprintf("%x", md5.Sum([]byte(old))):
		http.Error(w, "Cas publish fail, server md5 may have changed.", http.StatusInternalServerError)
	case r.Method == http.MethodPost:
		s.configs[key] = r.PostFormValue("content")
		s.answer(w, true)
	case exists && (s.v3 || r.FormValue("show") == "all"):
		s.answer(w, map[string]string{"content": old})
	case s.v3:
		http.Error(w, `{"code":20004,"message":"resource not found","data":"Config not exist"}`, http.StatusNotFound)
	}
}

func (s *server) answer(w http.ResponseWriter, result any) {
	if s.v3 {
		result = map[string]any{"code": 0, "message": "success", "data": result}
	}

	_ = json.NewEncoder(w).Encode(result)
}
