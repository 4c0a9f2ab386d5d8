package arm

import (
	"strings"

	"github.com/rowmill/rowmill/internal/adoption/adopted"
	"github.com/rowmill/rowmill/internal/asset"
)

// sentAsset is what an agent is shown of an asset: not the runs and tasks that it was mined from.
type sentAsset struct {
	ID          string     `json:"asset_id"`
	Ref         string     `json:"ref"`
	Kind        asset.Kind `json:"kind"`
	Name        string     `json:"name"`
	Description string     `json:"description"`
	Content     string     `json:"content"`
}

func sentAssets(assets []adopted.Candidate) (sent []sentAsset) {
	for _, a := range assets {
		sent = append(sent, sentAsset{a.ID, a.Ref(), a.Kind, a.Name, a.Description, a.Content})
	}

	return sent
}

// assetVariables returns what makes `recall` serve some assets to a command.
func assetVariables(assets []adopted.Candidate) []string {
	if len(assets) == 0 {
		return nil
	}

	refs := make([]string, len(assets))
	for i, a := range assets {
		refs[i] = a.Ref()
	}

	return []string{adopted.TrialVariable + "=" + strings.Join(refs, ",")}
}
