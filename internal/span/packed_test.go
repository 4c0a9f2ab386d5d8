package span_test

import (
	"maps"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"strconv"
	"testing"
	"weak"

	"github.com/rowmill/rowmill/internal/span"
	"github.com/rowmill/rowmill/internal/spantest"
)

func growing(d spantest.Dialect) (spans []*span.Span) {
	for _, call := range d.Growing(rand.New(rand.NewPCG(1, 2)), 90, "one ", "two ", "three ", "and a half ") {
		s := &span.Span{TraceID: strconv.Itoa(call.Trace), SpanID: strconv.Itoa(call.Number), Name: "chat"}
		for _, key := range slices.Sorted(maps.Keys(call.Attributes)) {
			s.Attributes = append(s.Attributes, span.Attribute{Key: key, Value: call.Attributes[key]})
		}

		spans = append(spans, s)
	}

	return spans
}

func TestPackedSpansComeBackWholeWithoutOtherTraces(t *testing.T) {
	for _, d := range []spantest.Dialect{spantest.GenAI, spantest.OpenInference} {
		var (
			packer       span.Packer
			size, packed int
		)

		unpackers := map[string]*span.Unpacker{"1": {}, "2": {}, "3": {}}

		for _, s := range growing(d) {
			text := string(packer.Append(nil, s))
			size, packed = size+s.Size(), packed+len(text)

			if got, err := unpackers[s.TraceID].Unpack(text); err != nil || !reflect.DeepEqual(got, s) {
				t.Fatalf("got %v, %v; want %v", got, err, s)
			}
		}

		if packed > size/3 {
			t.Errorf("%s: %d bytes were packed into %d", d, size, packed)
		}
	}
}

func TestEveryFieldOfASpanIsPacked(t *testing.T) {
	some := span.Attributes{{Key: "k", Value: "v"}}
	s := &span.Span{Attributes: some, Resource: some, Events: []span.Event{{Name: "e", Time: -5, Attributes: some}}}

	for field, value := range reflect.ValueOf(s).Elem().Fields() {
		switch {
		case field.Name == "ID", !value.IsZero():
		case value.CanInt():
			value.SetInt(int64(field.Offset) << 50)
		default:
			value.SetString(field.Name)
		}
	}

	if got, err := new(span.Unpacker).Unpack(string(new(span.Packer).Append(nil, s))); !reflect.DeepEqual(got, s) {
		t.Errorf("got %v, %v; want %v", got, err, s)
	}
}

func TestASpanWithoutItsBaseIsRefused(t *testing.T) {
	var packer span.Packer

	s := &span.Span{Attributes: span.Attributes{{Key: "k", Value: string(make([]byte, 5000))}}}
	packer.Append(nil, s)

	if got, err := new(span.Unpacker).Unpack(string(packer.Append(nil, s))); err == nil {
		t.Errorf("got %v", got)
	}
}

// Exports that overlap bring a run many times, and the copies must not all be in memory at once.
func TestAnUnpackerHoldsOnlyTheLastSpanOfEachCopy(t *testing.T) {
	var (
		unpacker span.Unpacker
		given    []weak.Pointer[span.Attribute]
	)

	starts := []int{0, 0, 3, 7}

	for _, start := range starts {
		var packer span.Packer

		for n := start; n < 20; n++ {
			s := &span.Span{Attributes: span.Attributes{{Key: "k", Value: string(make([]byte, 5000+n))}}}

			got, err := unpacker.Unpack(string(packer.Append(nil, s)))
			if err != nil || !reflect.DeepEqual(got, s) {
				t.Fatalf("span %d of the copy from %d on came back changed: %v", n, start, err)
			}

			given = append(given, weak.Make(&got.Attributes[0]))
		}
	}

	runtime.GC()

	held := slices.DeleteFunc(given, func(p weak.Pointer[span.Attribute]) bool { return p.Value() == nil })
	if runtime.KeepAlive(&unpacker); len(held) > len(starts) {
		t.Errorf("it holds %d spans of %d copies", len(held), len(starts))
	}
}
