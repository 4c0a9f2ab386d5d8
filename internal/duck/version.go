package duck

import "github.com/duckdb/duckdb-go/v2/mapping"

// Version returns the release of DuckDB that evaluates the expression, or "" if it needs none.
func (e *Expr) Version() string {
	if e.in == nil {
		return ""
	}

	return mapping.LibraryVersion()
}
