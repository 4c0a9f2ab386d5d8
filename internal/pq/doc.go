// Package pq reads and writes Parquet files as Arrow batches of the types that package columns supports.
package pq

import "fmt"

// contain turns a panic into an error. Arrow's Parquet code panics on damaged files and on failed writes.
func contain(work func() error) (err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case error:
			err = cause
		default:
			err = fmt.Errorf("%v", cause)
		}
	}()

	return work()
}
