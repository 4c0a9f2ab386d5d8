package pgread

import "testing"

var orders = map[string]bool{
	"SELECT a FROM t ORDER BY a":                                 true,
	"select a from t order/* /* nested */ ( */\n by a limit 3;":  true,
	"(SELECT a FROM t ORDER BY a) LIMIT 1":                       true,
	"((SELECT a FROM t ORDER BY a));":                            true,
	"(SELECT 1) UNION (SELECT 2) ORDER BY 1":                     true,
	`SELECT '(', 'a\', E'\'(', "(", $é$ ( $$ $é$, $1 ORDER BY 1`: true,
	"SELECT a$b$ FROM t ORDER BY c$b$":                           true,

	"TABLE t":                       false,
	"SELECT a FROM t -- ORDER BY a": false,
	`SELECT 'order by', "order" by, $$ order by $$`:            false,
	"SELECT * FROM (SELECT a FROM t ORDER BY a) s":             false,
	"SELECT rank() OVER (ORDER BY a), array_agg(a ORDER BY a)": false,
	"(SELECT a FROM t ORDER BY a) UNION ALL (TABLE u)":         false,
	"WITH s AS (SELECT a FROM t ORDER BY a) TABLE s":           false,
	"SELECT a FROM t GROUP BY a":                               false,
}

func TestIsOrdered(t *testing.T) {
	for query, want := range orders {
		if isOrdered(query) != want {
			t.Errorf("%s: want %t", query, want)
		}
	}
}

func FuzzIsOrdered(f *testing.F) {
	for query := range orders {
		f.Add(query)
	}

	f.Fuzz(func(t *testing.T, query string) {
		if isOrdered("/* ORDER BY */ "+query) != isOrdered(query) {
			t.Error("a comment changes the answer")
		}
	})
}
