package lake_test

import (
	"cmp"
	"context"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/rowmill/rowmill/internal/lake"
)

// memoryStore is enough of a store for the log. It counts its calls, and the bytes that are read or listed.
type memoryStore struct {
	lake.Store

	mutex        sync.Mutex
	objects      map[string][]byte
	calls, bytes int
}

func inMemory(t *testing.T, store *memoryStore) *lake.Lake {
	t.Helper()

	store.Store, store.objects = lake.Folder(t.TempDir()), map[string][]byte{}

	l, err := lake.On(t.Context(), store)
	must(t, err)

	return l
}

func (m *memoryStore) count(calls, bytes int) (unlock func()) {
	m.mutex.Lock()
	m.calls, m.bytes = m.calls+calls, m.bytes+bytes

	return m.mutex.Unlock
}

func (m *memoryStore) PutIfAbsent(_ context.Context, name string, content []byte) error {
	defer m.count(1, 0)()

	if m.objects[name] != nil {
		return fs.ErrExist
	}

	m.objects[name] = content

	return nil
}

func (m *memoryStore) Open(_ context.Context, name string) (lake.Object, error) {
	defer m.count(1, 0)()

	if m.objects[name] == nil {
		return nil, fs.ErrNotExist
	}

	return memoryObject{m, m.objects[name]}, nil
}

func (m *memoryStore) List(_ context.Context, folder, after string, limit int) (found []lake.Listed, _ error) {
	defer m.count(1, 0)()

	var names []string

	for name := range maps.Keys(m.objects) {
		if name > after && strings.HasPrefix(name, folder+"/") {
			names = append(names, name)
		}
	}

	slices.Sort(names)

	for _, name := range names[:min(len(names), cmp.Or(limit, len(names)))] {
		found, m.bytes = append(found, lake.Listed{Name: name, Bytes: int64(len(m.objects[name]))}), m.bytes+len(name)
	}

	return found, nil
}

type memoryObject struct {
	store   *memoryStore
	content []byte
}

func (o memoryObject) Size() int64 { return int64(len(o.content)) }
func (memoryObject) Close() error  { return nil }

func (o memoryObject) ReadAt(p []byte, at int64) (int, error) {
	defer o.store.count(0, len(p))()

	return copy(p, o.content[at:]), nil
}
