package main

import "github.com/rowmill/rowmill/bench/internal/corpus"

// contest is one piece of work that several programs do on the same files.
type contest struct {
	// name picks it in -only, and is that of its folder.
	name string

	// prepare writes the input to the arena's folder, and says who runs on it and what is claimed.
	prepare func(*arena) (*match, error)
}

// match is a contest whose input has been written.
type match struct {
	// input describes the files in a phrase, such as "400 MB of documents".
	input string

	sides  []*side
	claims []claim

	// once is for sides that are too slow to play more than one round.
	once bool
}

// side is a whole command. It runs in the arena's folder, and writes to outFolder, which is new and empty.
type side struct {
	name    string
	command []string

	// selfTimed says that the command's last line of output is {"seconds": …, "cpu_seconds": …}, and that those count
	// in place of the whole command's. That leaves loading out of a kernel's time.
	selfTimed bool

	// check runs after each round, untimed, with the command's output and while its files are still there. It fails
	// unless the side did the work. A peer's mistakes are no failure, but a finding.
	check func(printed []byte) (findings, error)

	result Result
}

// findings are what a check learned of a side's output. It leaves out what it has not looked at.
type findings struct {
	Score *corpus.Score `json:"score,omitempty"`

	// FileBytes is the size of the files that the side was to make.
	FileBytes int64 `json:"file_bytes,omitempty"`
}
