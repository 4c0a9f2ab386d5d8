package items

import (
	"strings"

	"github.com/rowmill/rowmill/internal/shards"
)

// Split is the column that sets some items apart from those that an agent may be tuned on.
const Split = "split"

// HeldOutSQL is true of the items that have a [Split] and are not [ForTuning].
const HeldOutSQL = "coalesce(lower(CAST(split AS VARCHAR)), '') NOT IN ('tune', 'train')"

// ForTuning reports whether an agent may be tuned on an item, as far as its split says. All may if there is no such
// column, and none whose split is null.
func ForTuning(batch shards.Batch, row int) bool {
	if batch.Rows == nil || !batch.Rows.Schema().HasField(Split) {
		return true
	}

	split := strings.ToLower(batch.Value(row, Split).String())

	return split == "tune" || split == "train"
}
