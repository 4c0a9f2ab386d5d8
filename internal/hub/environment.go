package hub

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// The variables here are read as huggingface_hub reads them, so that both find the same cache and the same token.

func offline() bool {
	return isTrue(cmp.Or(os.Getenv("HF_HUB_OFFLINE"), os.Getenv("TRANSFORMERS_OFFLINE")))
}

func isTrue(value string) bool {
	return slices.Contains([]string{"1", "ON", "YES", "TRUE"}, strings.ToUpper(value))
}

// pathIn returns the path in a variable, with ~ and other variables expanded.
func pathIn(variable string) string {
	return os.Expand(expandHome(os.Getenv(variable)), func(name string) string {
		return cmp.Or(os.Getenv(name), "$"+name)
	})
}

// inHome returns the path of something in huggingface_hub's own folder, or "" for a user who has no home.
func inHome(name string) string {
	if home := pathIn("HF_HOME"); home != "" {
		return filepath.Join(home, name)
	}

	if caches := pathIn("XDG_CACHE_HOME"); caches != "" {
		return filepath.Join(caches, "huggingface", name)
	}

	if home, err := os.UserHomeDir(); err == nil {
		return filepath.Join(home, ".cache", "huggingface", name)
	}

	return ""
}

func cacheFolder() (string, error) {
	path := cmp.Or(pathIn("HF_HUB_CACHE"), pathIn("HUGGINGFACE_HUB_CACHE"), inHome("hub"))
	if path == "" {
		return "", errors.New("there is no home folder for the hub's cache; set HF_HOME")
	}

	return path, nil
}

func endpoint() (*url.URL, error) {
	address, err := url.Parse(cmp.Or(strings.TrimSpace(os.Getenv("HF_ENDPOINT")), "https://huggingface.co"))
	if err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
		// The value may hold a password, so it is not repeated.
		return nil, errors.New("HF_ENDPOINT must be an address that starts with https:// or http://")
	}

	return address, nil
}

func accessToken() (string, error) {
	if isTrue(os.Getenv("HF_HUB_DISABLE_IMPLICIT_TOKEN")) {
		return "", nil
	}

	token, place := cmp.Or(os.Getenv("HF_TOKEN"), os.Getenv("HUGGING_FACE_HUB_TOKEN")), "HF_TOKEN"

	if strings.TrimSpace(token) == "" {
		place = cmp.Or(pathIn("HF_TOKEN_PATH"), inHome("token"))

		content, err := os.ReadFile(place)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return "", fmt.Errorf("read the hub's token: %w", err)
		}

		if content, err = decodeText(place, content); err != nil {
			return "", err
		}

		token = string(content)
	}

	token = strings.TrimSpace(token)
	if strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return "", fmt.Errorf("%s must hold the hub's token and nothing else", place)
	}

	return token, nil
}

// patience returns how long the hub may stay silent, from a variable in seconds.
func patience(variable string, usual time.Duration) time.Duration {
	seconds, err := strconv.ParseInt(os.Getenv(variable), 10, 32)
	if err != nil || seconds <= 0 {
		return usual
	}

	return time.Duration(seconds) * time.Second
}
