package lock

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"os"
	"path/filepath"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// fileEntry hashes a file. Its name is composed, as some file systems take accents apart and others do not.
func fileEntry(ctx context.Context, folder, name string) (Entry, error) {
	if !utf8.ValidString(name) {
		return Entry{}, errors.New("its name is not in UTF-8; rename it")
	}

	file, err := os.Open(filepath.Join(folder, name))
	if err != nil {
		return Entry{}, err
	}
	defer file.Close()

	sum, err := digestContent(ctx, file)

	return Entry{Kind: File, Name: norm.NFC.String(name), SHA256: sum}, err
}

// digestContent hashes text with LF for each CRLF, since a checkout may have either. Content with a zero byte anywhere
// is no text, and is hashed as it is.
func digestContent(ctx context.Context, content io.Reader) (string, error) {
	var (
		in        = bufio.NewReader(content)
		buffer    = make([]byte, 32<<10)
		raw, text = sha256.New(), sha256.New()
		binary    bool
	)

	for ctx.Err() == nil {
		n, err := in.Read(buffer)
		piece := buffer[:n]
		raw.Write(piece)

		if binary = binary || bytes.IndexByte(piece, 0) >= 0; !binary {
			if bytes.HasSuffix(piece, []byte("\r")) && startsLineFeed(in) {
				piece = piece[:n-1]
			}

			text.Write(bytes.ReplaceAll(piece, []byte("\r\n"), []byte("\n")))
		}

		switch {
		case errors.Is(err, io.EOF) && binary:
			return hex.EncodeToString(raw.Sum(nil)), nil
		case errors.Is(err, io.EOF):
			return hex.EncodeToString(text.Sum(nil)), nil
		case err != nil:
			return "", err
		}
	}

	return "", ctx.Err()
}

func startsLineFeed(in *bufio.Reader) bool {
	next, _ := in.Peek(1) // The next read meets the same error.

	return string(next) == "\n"
}
