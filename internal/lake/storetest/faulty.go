package storetest

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/rowmill/rowmill/internal/lake"
)

// ErrInjected is what a [Faulty] store fails with.
var ErrInjected = errors.New("injected fault")

// Fault is a way in which a call to a store fails.
type Fault string

// A Refused call has no effect, as on a full disk. An Unanswered write has its effect, and reports a failure all the
// same. So does a Last write, after which every call is refused: the connection is lost, or the process is dead.
const (
	Refused    Fault = "refused"
	Unanswered Fault = "unanswered"
	Last       Fault = "last"
)

// Sweep calls try with a fault at the first call, then at the second, and so on until it makes fewer calls than that.
// Try must set Store, and use the faulty store in its place.
func Sweep(fault Fault, try func(*Faulty)) {
	for at := int64(1); ; at++ {
		store := &Faulty{Fault: fault, At: at}
		if try(store); !store.Struck() {
			return
		}
	}
}

// Faulty is a store that fails one call, which may also be to one of its objects or uploads.
type Faulty struct {
	lake.Store

	// At counts from 1: all calls if the fault is [Refused], and otherwise those that change the store.
	Fault Fault
	At    int64

	calls atomic.Int64
}

// Struck reports whether the fault has happened.
func (f *Faulty) Struck() bool {
	return f.calls.Load() >= f.At
}

// call makes a call that changes nothing that others can see.
func (f *Faulty) call(do func() error) error {
	if f.Fault == Refused && f.calls.Add(1) == f.At || f.Fault == Last && f.Struck() {
		return ErrInjected
	}

	return do()
}

func (f *Faulty) change(do func() error) error {
	return f.call(func() error {
		if err := do(); f.Fault == Refused || f.calls.Add(1) != f.At {
			return err
		}

		return ErrInjected
	})
}

// Open implements [lake.Store].
func (f *Faulty) Open(ctx context.Context, name string) (lake.Object, error) {
	object := &faultyObject{store: f}

	err := f.call(func() (err error) { object.Object, err = f.Store.Open(ctx, name); return err })
	if err != nil {
		return nil, err
	}

	return object, nil
}

// Create implements [lake.Store].
func (f *Faulty) Create(ctx context.Context, name string) (lake.Upload, error) {
	upload := &faultyUpload{store: f}

	err := f.call(func() (err error) { upload.Upload, err = f.Store.Create(ctx, name); return err })
	if err != nil {
		return nil, err
	}

	return upload, nil
}

// List implements [lake.Store].
func (f *Faulty) List(ctx context.Context, folder, after string, limit int) (found []lake.Listed, err error) {
	err = f.call(func() error { found, err = f.Store.List(ctx, folder, after, limit); return err })

	return found, err
}

// PutIfAbsent implements [lake.Store].
func (f *Faulty) PutIfAbsent(ctx context.Context, name string, content []byte) error {
	return f.change(func() error { return f.Store.PutIfAbsent(ctx, name, content) })
}

// Delete implements [lake.Store].
func (f *Faulty) Delete(ctx context.Context, name string) error {
	return f.change(func() error { return f.Store.Delete(ctx, name) })
}

type faultyObject struct {
	lake.Object
	store *Faulty
}

func (o *faultyObject) ReadAt(p []byte, at int64) (n int, err error) {
	err = o.store.call(func() error { n, err = o.Object.ReadAt(p, at); return err })

	return n, err
}

type faultyUpload struct {
	lake.Upload
	store *Faulty
}

func (u *faultyUpload) Write(p []byte) (n int, err error) {
	err = u.store.call(func() error { n, err = u.Upload.Write(p); return err })

	return n, err
}

func (u *faultyUpload) Commit() error {
	return u.store.change(u.Upload.Commit)
}
