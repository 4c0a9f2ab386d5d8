package main

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"

	"github.com/rowmill/rowmill/bench/internal/corpus"
)

// redaction has each side remove the secrets from conversations as JSON, of which one in five has one.
func redaction(a *arena) (*match, error) {
	const work, file = "redaction", "chats.jsonl"

	size, secrets, err := a.writeLeaks(file)
	program, buildErr := a.build("search")

	check := a.redacted(size, secrets)

	with := func(name, way string) *side {
		return &side{name: name, command: []string{program, "-with", way, file}, selfTimed: true, check: check}
	}

	ours, joined, apart := with("Rowmill", "rowmill"), with("`regexp`, joined", "joined"), with("`regexp`, apart", "apart")

	return &match{
		input:  megabytes(size) + " of conversations",
		sides:  []*side{ours, joined, apart},
		claims: []claim{faster(work, "the same patterns in Go's %s", 50, cpuTime, ours, joined, apart)},
	}, errors.Join(err, buildErr)
}

// redacted is the check that the secrets are gone, and little else.
func (a *arena) redacted(size int64, secrets [][]byte) func([]byte) (findings, error) {
	return func([]byte) (findings, error) {
		left, err := os.ReadFile(a.path(outFolder + "/redacted"))

		switch {
		case err != nil:
		case slices.ContainsFunc(secrets, func(secret []byte) bool { return bytes.Contains(left, secret) }):
			err = errors.New("it has left a secret")
		case int64(len(left)) < size*9/10:
			err = fmt.Errorf("it has left %d bytes of %d", len(left), size)
		}

		return findings{}, err
	}
}

// writeLeaks writes conversations, and returns the secrets that their users have pasted.
func (a *arena) writeLeaks(file string) (size int64, secrets [][]byte, err error) {
	author, err := a.author()
	if err != nil {
		return 0, nil, err
	}

	random := rand.New(rand.NewPCG(a.seed, 1))
	leads := []string{"Use ghp" + "_", "My key is sk" + "-proj-", "It has DB_PASSWORD=", `I set {"api_key": "`}

	size, err = author.Write(a.path(file), a.size(8e6), func() corpus.Chat {
		chat := author.Usual()

		if random.IntN(5) == 0 {
			secret := fmt.Appendf(nil, "%xQ%xZ", random.Uint64()|1<<63, random.Uint64()|1<<63)
			chat.Messages[1].Content += "\n" + leads[random.IntN(len(leads))] + string(secret)
			secrets = append(secrets, secret)
		}

		return chat
	})

	return size, secrets, err
}
