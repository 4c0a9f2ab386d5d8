package span

// Echoes remembers something of each attribute of a span, until the next span of that name in that trace comes. A
// model call repeats the history of the one before it, so most work on its attributes has been done already.
//
// The zero value is ready. Each span takes a call of Begin, one of Keep for each attribute in order, and one of End.
type Echoes[T any] struct {
	// A list is forgotten when it has been in older for a whole generation.
	newer, older map[thread][]echo[T]
	passed       int

	thread thread

	// earlier is the list of the thread's last span, of which those before next have been met again.
	earlier, kept []echo[T]
	next          int
}

type thread struct{ traceID, name string }

type echo[T any] struct {
	key string
	of  T
}

const (
	// generationBytes of spans pass before a list can be forgotten. That also bounds the memory that lists refer to.
	generationBytes = 16 << 20

	// leastEchoBytes is the size of a span below which remembering it costs more than it saves.
	leastEchoBytes = 2 << 10

	// lookAhead is how many attributes of the earlier span may be missing in a row.
	lookAhead = 16
)

// Begin starts on a span.
func (e *Echoes[T]) Begin(s *Span) {
	e.thread, e.kept, e.next = thread{s.TraceID, s.Name}, e.kept[:0], 0

	if e.earlier = e.newer[e.thread]; e.earlier != nil {
		delete(e.newer, e.thread)
	} else {
		e.earlier = e.older[e.thread]
		delete(e.older, e.thread)
	}
}

// Expected returns what was kept of the attribute that came next in the earlier span, or nil.
func (e *Echoes[T]) Expected() (key string, of *T) {
	if e.next == len(e.earlier) {
		return "", nil
	}

	return e.earlier[e.next].key, &e.earlier[e.next].of
}

// Earlier returns what was kept under a key, and the attribute's position in the earlier span. It returns nil if there
// is none close to the one that is expected. Each is returned once, so the caller may change it.
func (e *Echoes[T]) Earlier(key string) (of *T, position int) {
	for at := e.next; at < min(e.next+lookAhead, len(e.earlier)); at++ {
		if e.earlier[at].key == key {
			e.next = at + 1

			return &e.earlier[at].of, at
		}
	}

	return nil, 0
}

// Keep remembers something of the span's next attribute.
func (e *Echoes[T]) Keep(key string, of T) { e.kept = append(e.kept, echo[T]{key, of}) }

// End finishes a span of about that many bytes.
func (e *Echoes[T]) End(size int) {
	if e.passed += size; e.passed > generationBytes || e.newer == nil {
		e.older, e.newer, e.passed = e.newer, map[thread][]echo[T]{}, 0
	}

	if size >= leastEchoBytes {
		e.newer[e.thread], e.kept = e.kept, e.earlier
	}
}

// SharedPrefix returns how many bytes two texts have in common at their start.
func SharedPrefix(a, b string) int {
	shared, most := 0, min(len(a), len(b))

	for step := 4096; step > 0; step /= 8 {
		for shared+step <= most && a[shared:shared+step] == b[shared:shared+step] {
			shared += step
		}
	}

	return shared
}

// sharedSuffix returns how many bytes two texts have in common at their end.
func sharedSuffix(a, b string) int {
	shared, most := 0, min(len(a), len(b))

	for step := 512; step > 0; step /= 8 {
		for shared+step <= most && a[len(a)-shared-step:][:step] == b[len(b)-shared-step:][:step] {
			shared += step
		}
	}

	return shared
}
