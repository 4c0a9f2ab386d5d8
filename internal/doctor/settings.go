package doctor

import (
	"context"

	"github.com/rowmill/rowmill/internal/gateway"
	"github.com/rowmill/rowmill/llm"
)

// Settings are what a step adds to each of its requests: Dimensions if it embeds, or else a Chat without messages.
type Settings struct {
	Step       string
	Chat       llm.Chat
	Dimensions int
}

func (s Settings) probe(ctx context.Context, c *gateway.Client) gateway.Probed {
	if s.Dimensions > 0 {
		return c.ProbeEmbed(ctx, s.Dimensions)
	}

	s.Chat.Messages = greeting.Messages

	return c.ProbeChat(ctx, s.Chat)
}

func (n *notes) examineSettings(ctx context.Context, config gateway.Config, s Settings) {
	settings := use{"settings", s.probe}

	if fault := settings.try(ctx, config).Fault; fault != nil {
		n.addf(settings.name, Failed, "a plain request works, but with the settings of step %q, %v", s.Step, fault)
	} else {
		n.addf(settings.name, OK, "those of step %q are accepted", s.Step)
	}
}
