"""Random text and patterns that aim at the places where tokenizers differ."""

import random
from collections.abc import Sequence

WORDS = """
the The THE theRe hello HTTPServer camelCase snake_case x y don't I'LL we'Re it'ſ 's 'T
've 'm 'd '' e\u0301 é ǅ naïve straße İı ﬁne Привет МИР Ελλάδα 你好 漢字 世界。 こんにちは カタカナー 한국어
\u1112\u1161\u11ab ไทยน้ำ हिन्दी مرحبا שָׁלוֹם ʰʲ 7 42 1234567 3.14 ٣٤٥ １２ ² ½ Ⅷ 😀
👩\u200d👩\u200d👧 🇩🇪 ❤\ufe0f € … “q” ▁ ▁▁ Ġ <0x0A> <s <| |> </ > {"a": [1,2]} ); // /* ---
=== https://example.com/a?b=c \\n ` _ $x #1 \u0301 \u0338 \u0323\u0302 \ufeff \ufffd
\uffff \U0010ffff \U00010d4a \U000323b0
"""
BLANKS = [*" " * 10, "  ", "    ", "\n", "\n", "\n\n", "\r\n", "\r", "\t", " \n", "\n ", "\n/"]
BLANKS += "\x00\x04\x0b\x0c\x1c\x7f\x85\xa0\xad\u1680\u180e\u2003\u200b\u2028\u3000"


def awkward_text(rng: random.Random, tokens: Sequence[str] = (), words: Sequence[str] = ()) -> str:
    """Mixes scripts, white space, random characters, the given words, and the given tokens, whole and broken."""
    own, parts = WORDS.split(), []

    for _ in range(rng.randrange(rng.choice([4, 12, 40]))):
        kind = rng.random()
        if kind < 0.3:
            part = rng.choice(BLANKS)
        elif kind < 0.45 and tokens:
            token = rng.choice(tokens[: rng.choice([8, len(tokens)])])
            cut = rng.randrange(len(token))
            part = rng.choice([token, token, token, token[:cut], token[cut:]])
        elif kind < 0.6 and words:
            part = rng.choice(words)
        elif kind < 0.7:
            code = rng.randrange(rng.choice([0x80, 0x800, 0x3400, 0x20000, 0x110000]))
            part = chr(code) if not 0xD800 <= code < 0xE000 else ""
        else:
            part = rng.choice(own)
        parts.append(part * rng.choice([*[1] * 20, 2, 3, 35]))

    return "".join(parts)


ATOMS = r"""
a b s k S 1 - é 😀 . \n \x20 \u00e9 \x{1F600} \- \s \S \d \D \w \W \p{L} \P{L} \p{^Ll} \p{N} \p{Han}
[ab] [^a] [a-s] [^\s\p{L}] [\w-] [-a] [\W\d] [^\W] [\p{L}&&[^a-b]] [a[^\S\n]] [b&&a] [r-tK]
"""
ANCHORS = r"^ $ \A \z \Z \b \B"
GROUPS = "( (?: (?: (?i: (?> (?= (?! (?<= (?<!"
QUANTIFIERS = "? * + + ?? *? +? ?+ *+ ++ {2} {1,2} {,2} {2,} {0,1}? {1,2}+ {2}?"


def random_pattern(rng: random.Random, depth: int = 0) -> str:
    """A regular expression in Oniguruma's syntax."""

    def term() -> str:
        kind = rng.random()
        if kind < 0.1:
            return rng.choice(ANCHORS.split())

        if kind < 0.3 and depth < 2:
            atom = f"{rng.choice(GROUPS.split())}{random_pattern(rng, depth + 1)})"
        else:
            atom = rng.choice(ATOMS.split())
        return atom + (rng.choice(QUANTIFIERS.split()) if rng.random() < 0.35 else "")

    return "|".join("".join(term() for _ in range(rng.randint(1, 3))) for _ in range(rng.choice([1, 1, 2, 3])))
