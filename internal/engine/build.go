package engine

import (
	"debug/elf"
	"fmt"
	"io"
	"os"
	"regexp"
	"sync"

	"github.com/zeebo/xxh3"
)

// buildFingerprint stands for the running program, so that no work is used again after the code has changed.
var buildFingerprint = sync.OnceValues(func() (string, error) {
	// On Linux this is the program that is running, even if an upgrade has replaced its file.
	program, err := os.Open("/proc/self/exe")
	if err != nil {
		path, _ := os.Executable()
		if program, err = os.Open(path); err != nil {
			return "", fmt.Errorf("reading this program, to tell its work from other builds': %w", err)
		}
	}
	defer program.Close()

	return fingerprintOf(program)
})

// fingerprintOf returns a hash of a program: the one that the go command left in it, or else a new one. Hashing over
// 100 MB would be much of a small run's time.
func fingerprintOf(program *os.File) (string, error) {
	if id := goBuildID(program); id != "" {
		return id, nil
	}

	hash := xxh3.New()
	_, err := io.CopyBuffer(hash, struct{ io.Reader }{program}, make([]byte, 256<<10))

	return fmt.Sprintf("%x", hash.Sum128().Bytes()), err
}

// hashedID matches a build ID of the go command's own making, whose last part hashes the linked program. Other build
// systems, and -buildid, may give all programs the same one.
var hashedID = regexp.MustCompile(`[\w-]{20}(/[\w-]{20}){3}`)

// goBuildID returns the build ID of an ELF file, or nothing if it has none that can be trusted.
func goBuildID(program io.ReaderAt) string {
	file, err := elf.NewFile(program)
	if err != nil {
		return ""
	}

	section := file.Section(".note.go.buildid")
	if section == nil {
		return ""
	}

	note, err := section.Data()
	if err != nil {
		return ""
	}

	return string(hashedID.Find(note))
}
