package doctor

import (
	"context"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/internal/gateway"
	"github.com/rowmill/rowmill/internal/suggest"
)

// diagnose explains a fault, and asks the gateway further where that can narrow it down.
func diagnose(ctx context.Context, config gateway.Config, u use, fault *gateway.Fault) string {
	if fault.Status == 0 {
		return fault.Error()
	}

	if isLost(fault) || fault.Kind == gateway.NoChoices {
		if advice := findPath(ctx, config, u); advice != "" {
			return advice
		}
	}

	switch fault.Kind {
	case gateway.UnknownModel, gateway.OtherModel, gateway.WrongPath, gateway.Rejection, gateway.ServerError:
		return fault.Error() + listedModels(ctx, config)
	default:
		return fault.Error()
	}
}

// isLost reports whether a fault may come of a wrong path.
func isLost(fault *gateway.Fault) bool {
	return fault.Kind == gateway.WrongPath || fault.Kind == gateway.NotJSON || fault.Kind == gateway.Redirected
}

// surplus matches the end of a path that has any number of /v1, and maybe that of an endpoint.
var surplus = regexp.MustCompile(`(/+v1)*(/chat/completions|/completions|/embeddings|/models|/responses)?/*$`)

// findPath tries the paths that a base URL is most likely meant to have, on the same host. It returns what to do, if
// an API is at one of them.
func findPath(ctx context.Context, config gateway.Config, u use) string {
	address, err := url.Parse(strings.TrimSpace(config.BaseURL))
	if err != nil {
		return ""
	}

	given := strings.TrimRight(address.Path, "/")
	root := surplus.ReplaceAllString(given, "")

	for _, address.Path = range []string{root + "/v1", root} {
		if config.BaseURL = address.String(); address.Path == given {
			continue
		}

		switch fault := u.try(ctx, config).Fault; {
		case fault == nil:
			return fmt.Sprintf("`base_url` %s; make it %s, where the model answers", flaw(given, address.Path), address)
		case slices.Contains(ofAnAPI, fault.Kind):
			return fmt.Sprintf("`base_url` %s; make it %s. There, %v", flaw(given, address.Path), address, fault)
		}
	}

	return ""
}

// ofAnAPI are the faults that show a gateway to be at a path. A refused key does not, as it may be refused at any.
var ofAnAPI = []gateway.Kind{gateway.UnknownModel, gateway.OtherModel, gateway.NoQuota, gateway.Throttled}

func flaw(given, right string) string {
	extra, longer := strings.CutPrefix(given, right)

	switch {
	case strings.HasSuffix(given, "/v1/v1"):
		return "has /v1 twice"
	case longer:
		return "should not end in " + extra
	case given+"/v1" == right:
		return "lacks /v1"
	default:
		return "has the wrong path"
	}
}

// listedModels returns a sentence about the gateway's models, unless it lists none or the role's is among them.
func listedModels(ctx context.Context, config gateway.Config) string {
	client := gateway.New(config)
	defer client.Close()

	names := client.Models(ctx)
	if len(names) == 0 || slices.Contains(names, config.Model) {
		return ""
	}

	slices.Sort(names)

	// A name that lacks its provider or its tag is many edits away from the right one.
	holding := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		return !strings.Contains(strings.ToLower(name), strings.ToLower(config.Model))
	})
	if len(holding) > 0 {
		names = holding
	}

	return fmt.Sprintf(". The gateway does not list %q%s", config.Model, suggest.Hint(config.Model, names))
}
