package answers_test

import (
	"fmt"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/rowmill/rowmill/internal/answers"
	"github.com/rowmill/rowmill/internal/lake"
)

// BenchmarkPut has 512 callers, and includes all merging.
func BenchmarkPut(b *testing.B) {
	for _, length := range []int{100, 12_000} {
		b.Run(fmt.Sprint(length), func(b *testing.B) {
			var (
				callers sync.WaitGroup
				next    atomic.Int64
			)

			c := open(b, lake.Folder(b.TempDir()))

			for range 512 {
				callers.Go(func() {
					for n := int(next.Add(1)); n <= b.N; n = int(next.Add(1)) {
						if err := c.Put(b.Context(), entry(n, length)); err != nil {
							b.Error(err)
						}
					}
				})
			}

			callers.Wait()
			must(b, c.Close(b.Context()))
			b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "puts/s")
		})
	}
}

func BenchmarkGet(b *testing.B) {
	const stored, batch = 1_000_000, 50_000

	folder := lake.Folder(b.TempDir())
	l, c := lakeOn(b, folder), open(b, folder)

	for n := 0; n < stored; n += batch {
		must(b, c.Put(b.Context(), entries(n, n+batch, 10)...))
	}

	must(b, c.Close(b.Context()))

	for _, kind := range []struct {
		name  string
		from  int
		cache func() *answers.Cache
	}{
		{"hit", 0, func() *answers.Cache { return c }},
		{"miss", stored, func() *answers.Cache { return c }},
		{"first of a million", 0, func() *answers.Cache { return answers.Open(l) }},
	} {
		b.Run(kind.name, func(b *testing.B) {
			b.ReportAllocs()

			for n := 0; b.Loop(); n++ {
				_, found, err := kind.cache().Get(b.Context(), entry(kind.from+n%stored, 0).Key)
				if err != nil || found != (kind.from == 0) {
					b.Fatal(found, err)
				}
			}
		})
	}
}
