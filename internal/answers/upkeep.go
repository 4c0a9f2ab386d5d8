package answers

import (
	"context"
	"fmt"

	"github.com/rowmill/rowmill/internal/lake"
)

// Tidy merges what killed runs have left, as [Cache.Close] would have. It deletes no answer.
func Tidy(ctx context.Context, l *lake.Lake) error {
	return (&view{files: l.AnswerFiles()}).tidy(ctx)
}

// Clear deletes all answers without reading them, and counts them. One that two runs have stored may count twice.
func Clear(ctx context.Context, l *lake.Lake, dryRun bool) (count int, err error) {
	v := &view{files: l.AnswerFiles()}

	if err = v.refresh(ctx); err == nil {
		for _, s := range v.current() {
			count += s.index.records()
		}
	}

	if err == nil && !dryRun {
		err = v.delete(ctx, v.current())
	}

	// A merge may have ended in between.
	if err == nil && !dryRun {
		if err = v.refresh(ctx); err == nil {
			err = v.delete(ctx, v.current())
		}
	}

	if err != nil {
		return 0, fmt.Errorf("deleting the stored answers: %w", err)
	}

	return count, nil
}

// Verify reads all answers, and returns the paths or URLs of the files that are damaged.
func Verify(ctx context.Context, l *lake.Lake) ([]string, error) {
	v := &view{files: l.AnswerFiles()}

	err := v.refresh(ctx)
	if all := v.current(); err == nil {
		err = inParallel(len(all), func(i int) error {
			if err := all[i].each(ctx, all[i].index.end, func(record, int64) {}); !gone(err) {
				return err
			}

			return nil
		})
	}

	if err != nil {
		return nil, fmt.Errorf("checking the stored answers: %w", err)
	}

	return v.damage(), nil
}
