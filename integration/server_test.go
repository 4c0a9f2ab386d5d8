//go:build integration

package integration

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

func must(t testing.TB, err error) {
	t.Helper()

	if err != nil {
		t.Fatal(err)
	}
}

// program returns the path of an installed server's program.
func program(t *testing.T, name string) string {
	path, err := exec.LookPath(name)
	if err != nil {
		t.Fatalf("%v; `make integration` installs it", err)
	}

	return path
}

// freeAddress returns an unused port on loopback, as 127.0.0.1:PORT.
func freeAddress(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)

	defer listener.Close()

	return listener.Addr().String()
}

// serve starts a server and waits until it is ready. It is sent the signal stop when the test ends.
func serve(t *testing.T, server *exec.Cmd, stop os.Signal, ready func() bool) {
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	must(t, err)

	defer log.Close()

	server.Stdout, server.Stderr = log, log
	must(t, server.Start())

	ended := make(chan struct{})

	go func() {
		_ = server.Wait()

		close(ended)
	}()

	t.Cleanup(func() {
		_ = server.Process.Signal(stop)

		<-ended
	})

	for deadline := time.After(time.Minute); !ready(); {
		select {
		case <-time.After(50 * time.Millisecond):
			continue
		case <-ended:
		case <-deadline:
		}

		said, _ := os.ReadFile(log.Name())
		t.Fatalf("%s did not start:\n%s", server.Path, said)
	}
}
