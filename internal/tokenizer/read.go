package tokenizer

import (
	"errors"
	"fmt"
	"strconv"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/rowmill/rowmill/internal/tape"
	"github.com/rowmill/rowmill/internal/tokenizer/bpe"
	"github.com/rowmill/rowmill/internal/tokenizer/charset"
	"github.com/rowmill/rowmill/internal/tokenizer/split"
)

// reader builds a Tokenizer from the components of a file.
type reader struct {
	*Tokenizer

	config    bpe.Config
	metaspace bool // a Metaspace has been read
}

func read(root tape.Value) (*Tokenizer, error) {
	if root.Kind() != tape.Object {
		return nil, errors.New("not a tokenizer.json: it must hold a JSON object")
	}

	var err error

	r, file := reader{Tokenizer: &Tokenizer{}}, newObject(root, "", &err)
	r.readModel(file.child("model"))

	if file.has("normalizer") {
		r.readNormalizer(file.child("normalizer"))
	}

	if file.has("pre_tokenizer") {
		r.readPreTokenizer(file.child("pre_tokenizer"))
	}

	added := readAdded(file)

	if err != nil {
		return nil, err
	}

	if r.model, err = bpe.New(r.config); err != nil {
		return nil, fmt.Errorf("model: %w", err)
	}

	if err := r.add(added); err != nil {
		return nil, fmt.Errorf("added_tokens: %w", err)
	}

	return r.Tokenizer, nil
}

func (r *reader) readModel(o object) {
	if kind := modelType(o); kind != "BPE" {
		o.fail("%q is not supported, only BPE", kind)
	}

	o.only("vocab", "merges", "dropout", "unk_token", "continuing_subword_prefix", "end_of_word_suffix", "fuse_unk",
		"byte_fallback", "ignore_merges")

	if dropout, found := o.members["dropout"]; found {
		if share, err := strconv.ParseFloat(string(dropout.Raw()), 64); err != nil || share != 0 {
			o.fail("dropout is not supported")
		}
	}

	for _, affix := range []string{"continuing_subword_prefix", "end_of_word_suffix"} {
		if o.textOr(affix, "") != "" {
			o.fail("%s is not supported", affix)
		}
	}

	if o.has("unk_token") {
		r.config.Unknown = new(o.text("unk_token"))
	}

	r.config.Vocab, _ = o.need("vocab", tape.Object)
	r.config.Merges, _ = o.need("merges", tape.Array)
	r.config.FuseUnknown = o.flagOr("fuse_unk", false)
	r.config.ByteFallback = o.flagOr("byte_fallback", false)
	r.config.IgnoreMerges = o.flagOr("ignore_merges", false)
}

// modelType returns the type of a model. Old files do not name it.
func modelType(o object) string {
	switch {
	case o.has("type"):
		return o.text("type")
	case o.has("max_input_chars_per_word"):
		return "WordPiece"
	case o.has("unk_id"):
		return "Unigram"
	default:
		return "BPE"
	}
}

func (r *reader) readNormalizer(o object) {
	forms := map[string]norm.Form{"NFC": norm.NFC, "NFD": norm.NFD, "NFKC": norm.NFKC, "NFKD": norm.NFKD}

	switch kind := o.text("type"); kind {
	case "Sequence":
		o.only("normalizers")

		for _, child := range o.children("normalizers") {
			r.readNormalizer(child)
		}
	case "NFC", "NFD", "NFKC", "NFKD":
		o.only()
		r.normalizers = append(r.normalizers, normalForm{charset.NewNormalizer(forms[kind])})
	case "Prepend":
		o.only("prepend")
		r.normalizers = append(r.normalizers, prepend(o.text("prepend")))
	case "Replace":
		o.only("pattern", "content")

		pattern := o.child("pattern")
		if pattern.has("Regex") {
			o.fail("Replace with a Regex is not supported")
		}

		old, with := literal(pattern), o.text("content")
		r.normalizers = append(r.normalizers, replace{[]byte(old), []byte(with)})

		if old == " " {
			r.config.Space = with
		}
	default:
		o.fail("%q is not supported", kind)
	}
}

func literal(pattern object) string {
	text := pattern.text("String")
	if text == "" {
		pattern.fail("an empty String is not supported")
	}

	return text
}

func (r *reader) readPreTokenizer(o object) {
	kind := o.text("type")
	if r.config.ByteLevel {
		o.fail("%q after ByteLevel is not supported", kind)
	}

	switch kind {
	case "Sequence":
		o.only("pretokenizers")

		for _, child := range o.children("pretokenizers") {
			r.readPreTokenizer(child)
		}
	case "Split":
		r.readSplit(o)
	case "Digits":
		o.only("individual_digits")

		digits := split.Splitter{Pattern: split.Digits(), Behavior: split.Contiguous}
		if o.flag("individual_digits") {
			digits.Behavior = split.Isolated
		}

		r.stages = append(r.stages, &cutter{digits})
	case "ByteLevel":
		r.readByteLevel(o)
	case "Metaspace":
		r.readMetaspace(o)
	default:
		o.fail("%q is not supported", kind)
	}
}

func (r *reader) readSplit(o object) {
	o.only("pattern", "behavior", "invert")

	behavior, err := split.ParseBehavior(o.text("behavior"))
	if err != nil {
		o.fail("%w", err)
	}

	splitter := split.Splitter{Behavior: behavior, Invert: o.flag("invert")}
	if pattern := o.child("pattern"); pattern.has("Regex") {
		splitter.Pattern = compile(pattern, pattern.text("Regex"))
	} else {
		splitter.Pattern = split.Literal(literal(pattern))
	}

	r.stages = append(r.stages, &cutter{splitter})
}

func compile(o object, expression string) split.Pattern {
	pattern, err := split.Regexp(expression)
	if err != nil {
		o.fail("%w", err)
	}

	return pattern
}

func (r *reader) readByteLevel(o object) {
	o.only("add_prefix_space", "use_regex", "trim_offsets")
	r.config.ByteLevel = true

	if o.flag("add_prefix_space") {
		r.stages = append(r.stages, &spacer{space: []byte(" "), scheme: always})
	}

	if o.flagOr("use_regex", true) {
		r.stages = append(r.stages, &cutter{split.Splitter{Pattern: compile(o, split.GPT2)}})
	}
}

func (r *reader) readMetaspace(o object) {
	o.only("replacement", "prepend_scheme", "add_prefix_space", "split", "str_rep")

	space, name := o.text("replacement"), o.textOr("prepend_scheme", "always")
	scheme, known := map[string]scheme{"always": always, "first": first, "never": never}[name]

	switch {
	case utf8.RuneCountInString(space) != 1:
		o.fail("replacement must be one character")
	case !known:
		o.fail("the prepend_scheme %q is not supported", name)
	case scheme != never && !o.flagOr("add_prefix_space", true):
		o.fail("add_prefix_space contradicts prepend_scheme")
	case scheme == first && (len(r.normalizers) > 0 || r.metaspace):
		// The library would ask which character of the original text a piece descends from.
		o.fail(`the prepend_scheme "first" after a normalizer or another Metaspace is not supported`)
	}

	r.config.Space, r.metaspace = space, true
	r.stages = append(r.stages, &spacer{space: []byte(space), scheme: scheme})

	if o.flagOr("split", true) {
		r.stages = append(r.stages, &cutter{split.Splitter{Pattern: split.Literal(space), Behavior: split.MergedWithNext}})
	}
}

func readAdded(file object) (added []addedToken) {
	if !file.has("added_tokens") {
		return nil
	}

	for _, o := range file.children("added_tokens") {
		o.only("id", "content", "special", "normalized", "single_word", "lstrip", "rstrip")

		added = append(added, addedToken{
			Added:      Added{Text: o.text("content"), Special: o.flag("special")},
			normalized: o.flag("normalized"), singleWord: o.flag("single_word"),
			lstrip: o.flag("lstrip"), rstrip: o.flag("rstrip"),
		})
	}

	return added
}
