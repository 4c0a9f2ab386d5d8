package pgload

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/rowmill/rowmill/internal/postgres"
)

// Parts of statements, in which `old` is a stored trajectory, $1 to $5 are the [Origin], and $6 is the dataset's
// latest version.
const (
	originValues = `$1, $2::bigint, $3, nullif($4, '')::timestamptz, nullif($5, '')::timestamptz`
	ofPipeline   = `old.dataset = $1 AND old.pipeline = $3`
	inWindow     = `old.window_from >= nullif($4, '')::timestamptz AND old.window_to <= nullif($5, '')::timestamptz`

	// A version past the latest is from a lake that has since been started anew.
	isNewer = `old.dataset = $1 AND old.dataset_version > $2::bigint AND old.dataset_version <= $6::bigint`
)

// merge brings the staged rows into the tables. After an error it does nothing more.
type merge struct {
	tx     postgres.Tx
	schema string
	values []string
	err    error
}

func (m *merge) run(ctx context.Context, prune bool, report *Report) error {
	stored, staged := m.schema+"."+trajectories.name, trajectories.staged()

	report.Repeated = m.count(ctx, `DELETE FROM %[1]s WHERE n IN (SELECT n FROM (SELECT n, row_number() OVER
		(PARTITION BY trajectory_id ORDER BY n DESC) AS place FROM %[1]s) ranked WHERE place > 1)`, staged)

	scope := ofPipeline
	if !prune {
		scope += " AND " + inWindow
	}

	m.count(ctx, `DELETE FROM %s old WHERE %s AND NOT EXISTS (SELECT FROM %s new
		WHERE new.trajectory_id = old.trajectory_id)`, stored, scope, staged)

	report.Outdated = m.count(ctx, `DELETE FROM %s new USING %s old WHERE new.trajectory_id = old.trajectory_id AND %s`,
		staged, stored, isNewer)

	report.Moved = m.count(ctx, `SELECT FROM %s new JOIN %s old USING (trajectory_id)
		WHERE (%s AND (old.window_from IS NULL OR %s)) IS NOT TRUE`, staged, stored, ofPipeline, inWindow)

	m.upsert(ctx, trajectories, list("%[1]s", trajectories.copied())+", "+originValues+" FROM "+staged)

	for _, t := range []table{steps, toolCalls} {
		m.count(ctx, `DELETE FROM %s.%s old USING %s owner WHERE owner.trajectory_id = old.trajectory_id AND NOT EXISTS
			(SELECT FROM %s new WHERE new.n = owner.n AND new.position = old.position)`, m.schema, t.name, staged, t.staged())

		m.upsert(ctx, t, list("%[1]s", t.copied())+" FROM "+t.staged()+" WHERE n IN (SELECT n FROM "+staged+")")
	}

	return m.err
}

// upsert leaves equal rows alone, so that a repeat fires no trigger and leaves nothing to vacuum.
func (m *merge) upsert(ctx context.Context, t table, selection string) {
	all, fresh := t.stored(), list("excluded.%[1]s", t.stored())

	m.count(ctx, `INSERT INTO %s.%s AS old (%s) SELECT %s ON CONFLICT (%s) DO UPDATE SET (%[3]s) = (%[6]s)
		WHERE (%[7]s) IS DISTINCT FROM (%[6]s)`,
		m.schema, t.name, list("%[1]s", all), selection, list("%[1]s", t.key()), fresh, list("old.%[1]s", all))
}

// count runs a statement, and returns the number of its rows.
func (m *merge) count(ctx context.Context, format string, parts ...any) int64 {
	if m.err != nil {
		return 0
	}

	// With their types given, a statement need not use every parameter.
	types := slices.Repeat([]uint32{pgtype.TextOID}, len(m.values))

	done, err := m.tx.ExecParams(ctx, fmt.Sprintf(format, parts...), postgres.Bind(m.values), types, nil, nil).Close()
	m.err = err

	return done.RowsAffected()
}
