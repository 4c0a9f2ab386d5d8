package ask

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"math"

	"github.com/rowmill/rowmill/internal/answers"
	"github.com/rowmill/rowmill/llm"
)

// request is what an answer is stored under. Its JSON, and that of the stored values, can never change, or every lake
// would have to pay again. A new field must be left out where it is zero.
//
// The limit on a reply is no part of it: only whole answers are stored, and they stay right when it is raised.
type request struct {
	Kind  string    `json:"kind"`
	Model [2]string `json:"model"`

	Messages    []llm.Message `json:"messages,omitempty"`
	Tools       []llm.Tool    `json:"tools,omitempty"`
	NoCalls     bool          `json:"no_calls,omitempty"`
	Schema      string        `json:"schema,omitempty"`
	Temperature *float64      `json:"temperature,omitempty"`
	Seed        *int64        `json:"seed,omitempty"`
	Args        string        `json:"args,omitempty"`
	Scope       string        `json:"scope,omitempty"`

	Text       string `json:"text,omitempty"`
	Dimensions int    `json:"dimensions,omitempty"`
}

// The kinds of request. An answer that was given among others is not taken for one that is asked alone.
const (
	chatKind  = "chat"
	eachKind  = "each"
	embedKind = "embed"
)

func (r *Role) chatRequest(kind string, chat llm.Chat) request {
	return request{
		Kind: kind, Model: r.config.Identity(), Messages: chat.Messages, Tools: chat.Tools, NoCalls: chat.NoCalls,
		Schema: chat.Schema, Temperature: chat.Temperature, Seed: chat.Seed, Args: chat.Args, Scope: chat.Scope,
	}
}

func (r request) key() (answers.Key, error) {
	encoded, err := json.Marshal(r)

	return sha256.Sum256(encoded), err
}

// entriesFor returns an entry, as yet without a value, for the request about each text.
func (r request) entriesFor(texts []llm.Text) (entries []answers.Entry, err error) {
	entries = make([]answers.Entry, len(texts))

	for i := 0; i < len(texts) && err == nil; i++ {
		r.Text, entries[i].Rows = texts[i].Text, []string{texts[i].Row}
		entries[i].Key, err = r.key()
	}

	return entries, err
}

func encodeReply(reply llm.Reply) []byte {
	encoded, _ := json.Marshal(reply) // strings cannot fail

	return encoded
}

func decodeReply(value []byte) (reply llm.Reply, err error) {
	return reply, json.Unmarshal(value, &reply)
}

// encodeEmbedding returns the length of the model's name, that name, and the numbers in little-endian order.
func encodeEmbedding(e llm.Embedding) []byte {
	value := make([]byte, 0, binary.MaxVarintLen16+len(e.Model)+4*len(e.Vector))
	value = append(binary.AppendUvarint(value, uint64(len(e.Model))), e.Model...)

	for _, x := range e.Vector {
		value = binary.LittleEndian.AppendUint32(value, math.Float32bits(x))
	}

	return value
}

func decodeEmbedding(value []byte) (llm.Embedding, error) {
	length, n := binary.Uvarint(value)
	if n <= 0 || length > uint64(len(value)-n) {
		return llm.Embedding{}, errors.New("a stored embedding is cut short")
	}

	name, numbers := value[n:n+int(length)], value[n+int(length):]
	e := llm.Embedding{Model: string(name), Vector: make([]float32, len(numbers)/4)}

	for i := range e.Vector {
		e.Vector[i] = math.Float32frombits(binary.LittleEndian.Uint32(numbers[4*i:]))
	}

	return e, nil
}
