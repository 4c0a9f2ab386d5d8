package collect

import (
	"context"
	"time"

	"github.com/rowmill/rowmill/internal/answers"
)

// Answers picks stored answers of models to delete.
type Answers struct {
	// Before, unless it is zero, spares those that were stored since.
	Before time.Time
}

// deleteAnswers returns how many it has deleted, or in a dry run would.
func (c *collector) deleteAnswers(ctx context.Context) (int, error) {
	switch {
	case c.Answers == nil:
		return 0, nil
	case c.Answers.Before.IsZero():
		return answers.Clear(ctx, c.lake, c.DryRun)
	}

	deletion := answers.NewDeletion(c.lake, c.DryRun)
	deletion.AddOlder(c.Answers.Before)
	err := deletion.Run(ctx)

	return deletion.Count(), err
}
