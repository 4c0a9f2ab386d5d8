"""Holds internal/tokenizer against the tokenizers library: real files, made-up variants, and every code point."""

import copy
import json
import random
import unicodedata
from itertools import zip_longest

import pytest
from tokenizers import Regex, Tokenizer, models, normalizers, pre_tokenizers, trainers

import stock
from awkward import awkward_text, random_pattern
from charsets import CATEGORIES, EVERY, SCRIPTS
from harness import asking

QWEN_3_5 = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?[\p{L}\p{M}]+|\p{N}| ?[^\s\p{L}\p{M}\p{N}]+[\r\n]*"
    r"|\s*[\r\n]+|\s+(?!\S)|\s+"
)
BEHAVIORS = ["Isolated", "Removed", "MergedWithPrevious", "MergedWithNext", "Contiguous"]
BYTES = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": False, "use_regex": False}
FALLBACK = [f"<0x{byte:02X}>" for byte in range(256)]


class Ours:
    """The Go package, behind interop/encode."""

    def __init__(self, ask, folder):
        self.ask = ask
        self.file = folder / "tokenizer.json"

    def try_to_load(self, spec, control=()):
        self.file.write_text(json.dumps(spec))
        return self.ask(file=str(self.file), control=list(control))

    def load(self, spec, control=()):
        """Loads a tokenizer here and in the library, and returns the library's."""
        assert "error" not in self.try_to_load(spec, control)
        return Tokenizer.from_file(str(self.file))

    def encode(self, text, **request):
        answer = self.ask(text=text, **request)
        assert "error" not in answer
        return answer

    def agree(self, library, texts, about=None):
        for text, encoding in zip(texts, library.encode_batch_fast(texts, add_special_tokens=False), strict=True):
            found, wanted = self.encode(text)["ids"], encoding.ids
            if found != wanted:
                at = next(i for i, pair in enumerate(zip_longest(found, wanted)) if pair[0] != pair[1])
                near = [[library.id_to_token(id) for id in ids[max(at - 2, 0) : at + 4]] for ids in (found, wanted)]
                pytest.fail(f"id {at} of {text[:300]!a}: ours {near[0]!a}, the library's {near[1]!a}; {about!a}")


@pytest.fixture(scope="module")
def ours(go_program, tmp_path_factory):
    with asking(go_program("encode")) as ask:
        yield Ours(ask, tmp_path_factory.mktemp("encode"))


@pytest.fixture
def rng(seed, request):
    return random.Random(f"{seed} {request.node.name}")


def read(folder):
    return json.loads((folder / "tokenizer.json").read_bytes())


def added(content, **flags):
    names = ["single_word", "lstrip", "rstrip", "normalized", "special"]
    return {"id": 0, "content": content} | dict.fromkeys(names, False) | flags


def split(pattern, behavior="Isolated", invert=False, kind="Regex"):
    return {"type": "Split", "pattern": {kind: pattern}, "behavior": behavior, "invert": invert}


def in_turn(*steps):
    return {"type": "Sequence", "pretokenizers": list(steps)}


def metaspace(scheme, cuts=False):
    return {"type": "Metaspace", "replacement": "▁", "prepend_scheme": scheme, "split": cuts}


def check_family(ours, rng, library):
    """Compares ids on awkward text that is strewn with the tokenizer's own tokens, and on long runs of one kind."""
    size, tokens = library.get_vocab_size(), [token.content for token in library.get_added_tokens_decoder().values()]
    words = [library.decode([rng.randrange(size)]) for _ in range(3000)]

    texts = [awkward_text(rng, tokens, words) for _ in range(1500)]
    texts += [unit * 5000 for unit in ["a", " ", "\n", "7", "漢", "aB", "!", "\u0301", " \n", "😀"]]
    texts.append("".join(rng.choices("abcdefghijklmnopqrstuvwxyz", k=20000)))
    ours.agree(library, texts)


@pytest.mark.parametrize("family", stock.Tokenizers())
def test_real_file(ours, rng, tokenizers, family):
    file = str(tokenizers[family] / "tokenizer.json")
    library = Tokenizer.from_file(file)
    tokens = library.get_added_tokens_decoder()
    special = {id: token.content for id, token in tokens.items() if token.special}

    loaded = ours.ask(file=file, control=list(special))
    assert {token["ID"]: (token["Text"], token["Special"]) for token in loaded["added"]} == {
        id: (token.content, token.special) for id, token in tokens.items()
    }
    check_family(ours, rng, library)

    library.encode_special_tokens = True
    for _ in range(200):
        text = awkward_text(rng, list(special.values()))
        plain = [[0, len(text.encode())]]
        answer = ours.encode(text, plain=plain)
        wanted = library.encode(text, add_special_tokens=False).ids
        assert not special.keys() & answer["ids"]
        assert answer["ids"] == wanted or special.keys() & wanted

        if not answer["lost"] and "▁" not in text:
            decoded = ours.encode(text, plain=plain, continues=True)["decoded"]
            assert unicodedata.normalize("NFD", decoded) == unicodedata.normalize("NFD", text)


def test_the_components_of_glm_4_on_another_vocabulary(ours, rng, tokenizers):
    spec = read(tokenizers["qwen2_5"])
    spec |= {"normalizer": None, "pre_tokenizer": read(tokenizers["llama3_1"])["pre_tokenizer"]}
    spec["model"]["ignore_merges"] = True
    spec["added_tokens"] = [added(text, special=True) for text in ["[gMASK]", "<sop>", "<|user|>", "<|assistant|>"]]
    spec["added_tokens"] += [added(text) for text in ["<think>", "</think>", "<arg_key>", "/nothink"]]
    check_family(ours, rng, ours.load(spec))


@pytest.mark.parametrize("style", ["metaspace", "normalized tokens"])
def test_the_components_of_mistral_7b_on_another_vocabulary(ours, rng, tokenizers, style):
    spec = read(tokenizers["llama2"])
    spec["added_tokens"] += [added(text, special=True) for text in ["[INST]", "[/INST]", "[TOOL_CALLS]"]]
    if style == "metaspace":
        spec |= {"normalizer": None, "pre_tokenizer": metaspace("first")}
    else:
        spec["added_tokens"] = [token | {"normalized": True} for token in spec["added_tokens"]]
    check_family(ours, rng, ours.load(spec))


@pytest.fixture(scope="module")
def small_models(seed):
    """A model of bytes and one of characters, trained without a split so that their merges cross every boundary."""
    rng = random.Random(seed)
    texts = [awkward_text(rng, ["<a>", "▁"]) for _ in range(1500)]

    def train(pre_tokenizer):
        tokenizer = Tokenizer(models.BPE())
        tokenizer.pre_tokenizer = pre_tokenizer
        tokenizer.train_from_iterator(
            texts, trainers.BpeTrainer(vocab_size=900, limit_alphabet=180, show_progress=False)
        )
        return json.loads(tokenizer.to_str())["model"]

    return train(pre_tokenizers.ByteLevel(False, use_regex=False)), train(None)


def random_variant(rng, small_models):
    def coin():
        return rng.random() < 0.5

    byte_level = coin()
    model = copy.deepcopy(small_models[not byte_level])
    for token in ["<unk>", *rng.choice([[], FALLBACK, FALLBACK, rng.sample(FALLBACK, 230)])]:
        model["vocab"].setdefault(token, len(model["vocab"]))
    model |= {flag: coin() for flag in ["fuse_unk", "byte_fallback", "ignore_merges"]}
    model["unk_token"] = rng.choice([None, "<unk>"])
    if coin():
        rng.shuffle(model["merges"])
        model["merges"] += rng.sample(model["merges"], 30)
    if byte_level and coin():
        model["merges"] = [" ".join(pair) for pair in model["merges"]]

    rewrites = [{"type": form} for form in ["NFC", "NFD", "NFKC", "NFKD"]] + [{"type": "Prepend", "prepend": "▁"}]
    rewrites += [
        {"type": "Replace", "pattern": {"String": old}, "content": new}
        for old, new in [(" ", "▁"), ("\r", ""), ("ll", "<a>")]
    ]
    rewrites = rng.sample(rewrites, rng.choice([0, 0, 1, 2, 3]))

    steps = [
        split(rng.choice([" ", "e", ".", "▁"]), rng.choice(BEHAVIORS), coin(), kind="String"),
        split(rng.choice([QWEN_3_5, r"\p{N}{1,3}", r"\s+", r"\w+|\b"]), rng.choice(BEHAVIORS), coin()),
        {"type": "Digits", "individual_digits": coin()},
        metaspace(rng.choice(["always", "never"] if rewrites else ["always", "never", "first", "first"]), coin()),
    ]
    steps = rng.sample(steps, rng.randrange(4))
    if byte_level:
        steps.append(BYTES | {"add_prefix_space": coin(), "use_regex": coin()})

    contents = rng.sample(
        ["<a>", "<a>b", "a>", "<b c>", "the", "he", "é", "漢字", "x ", " y", "\n\n", "\n", "<unk>"], 6
    )
    flags = rng.choice([["normalized", "special"], ["normalized", "special", "single_word", "lstrip", "rstrip"]])
    tokens = [added(text, **{flag: rng.random() < 0.35 for flag in flags}) for text in [*contents, contents[0]]]
    for token in tokens:
        # The library panics if a token that strips to the left lies in white space that another has swallowed.
        token["lstrip"] &= not token["content"].isspace()

    return {
        "added_tokens": tokens,
        "normalizer": {"type": "Sequence", "normalizers": rewrites},
        "pre_tokenizer": in_turn(*steps),
        "model": model,
    }


def test_variants_of_the_components(ours, rng, small_models):
    for _ in range(300):
        spec = random_variant(rng, small_models)
        tokens = [token["content"] for token in spec["added_tokens"]]
        about = spec | {"model": spec["model"] | {"vocab": None, "merges": None}}
        ours.agree(ours.load(spec), [awkward_text(rng, tokens) for _ in range(25)], about)


def revealing(pre_tokenizer=None, normalizer=None):
    """A tokenizer whose ids give away its text byte for byte, and where each piece starts: at a U+0000."""
    mark = {"type": "Metaspace", "replacement": "\0", "prepend_scheme": "always", "split": False}
    vocab = {token: id for id, token in enumerate(FALLBACK)}
    return {
        "normalizer": normalizer,
        "pre_tokenizer": pre_tokenizer and in_turn(pre_tokenizer, mark),
        "model": {"type": "BPE", "vocab": vocab, "merges": [], "byte_fallback": True},
    }


def pieces(library, text):
    """What a revealing tokenizer decodes to, without the cost of having the library make a token of each byte."""
    return "".join(piece for piece, _ in library.pre_tokenizer.pre_tokenize_str(text))


@pytest.mark.parametrize(
    "pattern",
    [
        QWEN_3_5,
        r"'(?i:[sdmt]|ll|ve|re)|[^\r\n\p{L}\p{N}]?+\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]++[\r\n]*"
        r"|\s*[\r\n]|\s+(?!\S)|\s+",
        r"[\p{Han}]+|[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lo}\p{M}&&[^\p{Han}]]*[\p{Ll}\p{Lo}\p{M}&&[^\p{Han}]]+|\s+",
        r" ?[^(\s|[.,!?…。，、।۔،])]+",
        r"\d{1,3}(?=(?:\d{3})*\b)",
        r"(?=(\d{3})+(?!\d))",
        r"\s?[!-/:-~！-／：-～‘-‟　-。]+|\s+$|^\t",
        r"(?i)k+|[r-t]",
    ],
)
def test_other_split_patterns(ours, rng, pattern):
    ours.agree(ours.load(revealing(split(pattern))), [awkward_text(rng) for _ in range(500)])


def test_random_split_patterns(ours, rng):
    compared = 0
    for _ in range(1000):
        step = split(random_pattern(rng), rng.choice(BEHAVIORS), rng.random() < 0.2)
        if error := ours.try_to_load(revealing(step)).get("error"):
            assert "is not supported" in error
            continue

        try:
            Regex(step["pattern"]["Regex"])
        except Exception:  # noqa: BLE001, S112 - the library has no narrower error for a pattern that it refuses
            continue

        texts = ["".join(rng.choices("aabbsSſkß1²٣ \n\n-é漢😀", k=rng.randrange(14))) for _ in range(20)]
        ours.agree(Tokenizer.from_file(str(ours.file)), texts, step)
        compared += 1
    assert compared > 400


@pytest.mark.parametrize(
    "classes",
    [
        [rf"\p{{{name}}}" for name in f"{CATEGORIES} L M N P S Z C".split()],
        [rf"\p{{{name}}}" for name in SCRIPTS.split()],
        ["(?i:[a-z])", r"\s", r"\d", r"[\w]", r"\w"],
    ],
    ids=["categories", "scripts", "escapes"],
)
def test_the_class_of_every_code_point(ours, classes):
    """If this fails for a new release of the library, that may know a newer Unicode: run charsets.py."""
    # One pass over all of Unicode shows where the classes change, and the characters there show which is which.
    library = ours.load(revealing(split("|".join(f"{members}+" for members in classes))))
    runs = pieces(library, EVERY).split("\0")
    assert ours.encode(EVERY)["decoded"].split("\0") == runs

    edges = "".join(run[:1] + run[-1:] for run in runs)
    for members in classes:
        ours.agree(ours.load(revealing(split(members, "Removed"))), [edges], members)


@pytest.fixture(scope="module")
def assigned():
    """Every character of the planes in use that is not for private use, whether or not this Python knows it."""
    return [char for char in EVERY if char < "\U00034000" or "\U000e0000" <= char < "\U000e1000"]


def test_every_digit(ours, assigned):
    library = ours.load(revealing({"type": "Digits", "individual_digits": True}))
    text = "".join(assigned)
    assert ours.encode(text)["decoded"].split("\0") == pieces(library, text).split("\0")


def test_every_neighbour_of_an_added_token(ours, assigned):
    spec = revealing() | {"added_tokens": [added("<w>", single_word=True), added("<s>", lstrip=True, rstrip=True)]}
    texts = [
        "".join(f"{char}<w>.{char}<s>{char}" for char in assigned[at : at + 500]) for at in range(0, len(assigned), 500)
    ]
    ours.agree(ours.load(spec), texts)


@pytest.mark.parametrize("form", ["NFC", "NFD", "NFKC", "NFKD"])
def test_the_normal_form_of_every_code_point(ours, rng, assigned, form):
    ours.load(revealing(normalizer={"type": form}))

    # Each character alone, in parts, and between two marks that would change places if it were one too.
    lines = [f"{char} {unicodedata.normalize('NFD', char)} a\u0345{char}\u0334\u0301" for char in assigned]
    parts = sorted(
        {
            part
            for char in assigned
            if unicodedata.decomposition(char)
            for part in char + unicodedata.normalize("NFD", char)
        }
    )
    marks = [char for char in assigned if unicodedata.combining(char)]
    jamo = [*map(chr, range(0x1100, 0x1200)), *"가각ㄱㅏ"]
    for pool, longest in [
        (parts + marks, 6),
        ([*marks, *"aeouAα"], 80),
        (jamo, 6),
        ("aoEuᾳ\u0323\u0302\u031b\u0301\u0344", 6),
    ]:
        lines += ["".join(rng.choices(pool, k=rng.randint(2, longest))) for _ in range(5000)]

    text = "\n".join(lines)
    found, wanted = ours.encode(text)["decoded"], getattr(normalizers, form)().normalize_str(text)
    assert [pair for pair in zip(found.split("\n"), wanted.split("\n"), strict=True) if pair[0] != pair[1]][:5] == []
