package duck

import "context"

// ScreenExpr finds the *[Mistake] in an expression that [DB.Bind] would find whatever the columns.
func (db *DB) ScreenExpr(ctx context.Context, sql string) error {
	in, err := db.instance(ctx)
	if err != nil {
		return err
	}

	tree, err := in.parseExpr(ctx, sql)
	if err != nil {
		return err
	}

	return in.checkPurity(ctx, tree, nil)
}

// ScreenQuery finds a *[Mistake] in the syntax of a query.
func (db *DB) ScreenQuery(ctx context.Context, sql string) error {
	in, err := db.instance(ctx)
	if err == nil {
		_, err = in.parse(ctx, sql, oneSelect+pivotHint)
	}

	return err
}
