//go:build integration

package integration

import (
	"crypto/rand"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// keyVariable holds the key that each llama.cpp wants.
const keyVariable = "LLAMA_KEY"

// startLlama serves one of the models that `make integration` writes, until the test ends. It returns the base URL.
func startLlama(t *testing.T, model string, flags ...string) string {
	file := filepath.Join("..", ".tools", "models", model+".gguf")
	if _, err := os.Stat(file); err != nil {
		t.Fatalf("%v; `make integration` writes it", err)
	}

	address, key := freeAddress(t), rand.Text()
	host, port, _ := net.SplitHostPort(address)

	// Its threads spin as they wait for each other, which makes two slower than one on a busy machine.
	server := exec.Command(program(t, "llama-server"), append([]string{
		"--model", file, "--alias", model, "--host", host, "--port", port, "--threads", "1", "--offline", "--no-webui",
	}, flags...)...)
	server.Env = []string{"HOME=" + t.TempDir(), "LLAMA_API_KEY=" + key}

	serve(t, server, os.Kill, func() bool {
		reply, err := http.Get("http://" + address + "/health")

		return err == nil && reply.Body.Close() == nil && reply.StatusCode == http.StatusOK
	})
	t.Setenv(keyVariable, key)

	return "http://" + address + "/v1"
}
