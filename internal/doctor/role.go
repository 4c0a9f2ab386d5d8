package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"github.com/rowmill/rowmill/internal/gateway"
	"github.com/rowmill/rowmill/llm"
)

// patience is the longest that a request is waited for. A local server may have to load its model first.
const patience = 2 * time.Minute

// Role is one of a spec's models, and what its steps use it for. With neither use it passes if it has either.
type Role struct {
	Config        gateway.Config
	Chats, Embeds bool
	Settings      []Settings
}

// use is one of the things that a role can be asked for.
type use struct {
	name  string
	probe func(context.Context, *gateway.Client) gateway.Probed
}

var (
	chat       = use{"chat", greet}
	embeddings = use{"embeddings", embed}
)

// greeting names no field, so an answer that has the schema's was made to.
var greeting = llm.Chat{
	Messages: []llm.Message{{Role: llm.User, Content: "Reply with a very short JSON object."}},
	Schema: `{"type": "object", "properties": {"mill": {"type": "boolean"}}, "required": ["mill"],` +
		` "additionalProperties": false}`,
	MaxTokens: 64,
}

func greet(ctx context.Context, c *gateway.Client) gateway.Probed { return c.ProbeChat(ctx, greeting) }
func embed(ctx context.Context, c *gateway.Client) gateway.Probed { return c.ProbeEmbed(ctx, 0) }

func (u use) try(ctx context.Context, config gateway.Config) gateway.Probed {
	client := gateway.New(config)
	defer client.Close()

	return u.probe(ctx, client)
}

func (n *notes) examineRole(ctx context.Context, role Role) {
	config := role.Config
	config.Timeout = min(cmp.Or(config.Timeout, patience), patience)

	if !n.examineKey(config) {
		return
	}

	if role.Chats || !role.Embeds {
		n.examineChat(ctx, config, role.Chats)
	}

	if role.Embeds {
		n.noteEmbeddings(ctx, config, embeddings.try(ctx, config))
	}

	// Only where plain requests work can a fault be laid to a step's settings.
	if !slices.ContainsFunc(n.checks, Check.failed) {
		for _, settings := range role.Settings {
			n.examineSettings(ctx, config, settings)
		}
	}
}

func (n *notes) examineKey(config gateway.Config) (usable bool) {
	client := gateway.New(config)

	switch err := client.Ready(); {
	case err != nil:
		n.addf("key", Failed, "%v", errors.Unwrap(err))

		return false
	case client.KeyIsPadded():
		n.addf("key", Warning, "the key in %s is padded with white space, quotes or \"Bearer\"; Rowmill trims that, "+
			"but other programs may not", config.KeyVariable)
	case config.KeyVariable != "":
		n.addf("key", OK, "%s is set", config.KeyVariable)
	}

	return true
}

func (n *notes) examineChat(ctx context.Context, config gateway.Config, needed bool) {
	got := chat.try(ctx, config)

	if got.Fault == nil {
		n.addf(chat.name, OK, "%s", answered(config, got))
		n.noteFormat(config, got)

		return
	}

	if n.blameFormat(ctx, config, got) {
		return
	}

	// These are the ways in which gateways say that a model is not one to chat with.
	refusals := []gateway.Kind{gateway.Rejection, gateway.ServerError, gateway.WrongPath, gateway.UnknownModel}

	if slices.Contains(refusals, got.Fault.Kind) || got.Fault.Status == http.StatusForbidden {
		switch vectors := embeddings.try(ctx, config); {
		case vectors.Fault == nil && needed:
			n.addf(chat.name, Failed, "a step chats with %q, which gives only embeddings; name a chat model", config.Model)

			return
		case vectors.Fault == nil:
			n.noteEmbeddings(ctx, config, vectors)

			return
		}
	}

	n.addf(chat.name, Failed, "%s", diagnose(ctx, config, chat, got.Fault))
}

// blameFormat finds out whether a chat failed for its response_format alone, and if so notes that.
func (n *notes) blameFormat(ctx context.Context, config gateway.Config, failed gateway.Probed) bool {
	if kind := failed.Fault.Kind; failed.Format == "none" || kind != gateway.Rejection && kind != gateway.ServerError {
		return false
	}

	for _, config.Format = range []string{"json_object", "none"} {
		if config.Format == failed.Format {
			continue
		}

		if got := chat.try(ctx, config); got.Fault == nil {
			n.addf(chat.name, OK, "%s", answered(config, got))
			n.addf("response_format", Failed, "with %s, %v; set `response_format: %s` for this role",
				failed.Format, failed.Fault, config.Format)

			return true
		}
	}

	return false
}

func (n *notes) noteFormat(config gateway.Config, got gateway.Probed) {
	const (
		name     = "response_format"
		fallback = "a schema goes into the prompt, and answers are checked as always"
	)

	switch chosen := got.Format == config.Format; {
	case chosen && got.Format != "json_schema":
		n.addf(name, OK, "%s, as the spec says; %s", got.Format, fallback)
	case got.Format != "json_schema":
		n.addf(name, Warning, "the gateway refuses json_schema, so runs step down to %s; %s", got.Format, fallback)
	case got.Content == "":
		n.addf(name, OK, "json_schema is accepted")
	case gjson.Valid(got.Content) && gjson.Get(got.Content, "mill").IsBool():
		n.addf(name, OK, "json_schema is accepted and followed")
	default:
		n.addf(name, Warning, "json_schema is accepted but not followed; %s", fallback)
	}
}

func (n *notes) noteEmbeddings(ctx context.Context, config gateway.Config, got gateway.Probed) {
	if got.Fault != nil {
		n.addf(embeddings.name, Failed, "%s", diagnose(ctx, config, embeddings, got.Fault))
	} else {
		n.addf(embeddings.name, OK, "%s, with vectors of %d numbers", answered(config, got), got.Dimensions)
	}
}

func answered(config gateway.Config, got gateway.Probed) string {
	return fmt.Sprintf("%q answers at %s", got.Model, config.BaseURL)
}
