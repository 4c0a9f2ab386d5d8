"""Holds package jinja against transformers: the same text, or a failure on both sides."""

import functools
import json
import random
import re
from importlib.metadata import files

import pytest
from transformers.utils import chat_template_utils

from harness import asking

TEMPLATES = sorted(file for file in files("trl") if file.suffix == ".jinja")
CONVERSATIONS = 12  # for each template

# No template holds this character, so it must never come out as a template's own text.
MARK = "꙰"

WORDS = [
    *("the weather", "Paris", "ok.", "it's", 'a "quote"', "back\\slash", "<b>&amp;</b>", "{{ x }}", "%s {0}", "42"),
    *("straße", "ΟΔΟΣ", "İ", "ǆ", "日本語", "😀", "e\u0301", "\u200b", "\x00", "\x7f", "\u00ad"),
    *(" ", "\n", "\n\n", "\r\n", "\t", "\u00a0", "\u2028", "\x1c", "\x85", "\u3000"),
    *("<think>", "</think>", "<tool_response>", "</tool_response>", "<|im_end|>", "/nothink"),
]
NUMBERS = [0, 1, -7, 2**63, -(10**30), 0.1, -0.0, 1.0, 1e16, 1e-5, 123456789.125, 5e-324, float("inf"), float("nan")]
KEYS = ["city", "unit", "Count", "items", "type", "a b", "ключ", "it's"]


def text(rng):
    words = rng.choices(WORDS, k=rng.randrange(5))
    words.insert(rng.randint(0, len(words)), MARK)
    return "".join(words)


def value(rng, depth=0):
    match rng.randrange(4 if depth > 1 else 6):
        case 0 | 1:
            return text(rng)
        case 2:
            return rng.choice(NUMBERS)
        case 3:
            return rng.choice([True, False, None, ""])
        case 4:
            return [value(rng, depth + 1) for _ in range(rng.randrange(3))]
    return mapping(rng, depth + 1)


def mapping(rng, depth=0):
    return {key: value(rng, depth) for key in rng.sample(KEYS, rng.randrange(4))}


def schema(rng, depth=0):
    kind = rng.choice(["string", "string", "integer", "number", "boolean", "array", "object"][: 5 if depth > 1 else 7])
    found = {"type": [kind, "null"] if rng.random() < 0.05 else kind}
    extras = {"description": text(rng), "default": value(rng), "enum": [text(rng), text(rng)], "nullable": True}
    found |= {key: extra for key, extra in extras.items() if rng.random() < (0.9 if key == "description" else 0.2)}

    if kind == "array":
        found["items"] = schema(rng, depth + 1)
    if kind == "object":
        found |= properties(rng, depth + 1)
    return found


def properties(rng, depth):
    names = rng.sample(KEYS, rng.randrange(3))
    return {"type": "object", "properties": {name: schema(rng, depth) for name in names}, "required": names[:1]}


def tool(rng, name):
    return {"type": "function", "function": {"name": name, "description": text(rng), "parameters": properties(rng, 0)}}


class Conversation:
    """A random one, in a style of its own, so that each template meets some that it accepts."""

    def __init__(self, rng, number):
        self.rng = rng
        self.parts = number % 6 == 5
        self.string_arguments = number % 4 == 3
        self.tools = [tool(rng, name) for name in ("get_weather", "search")] if number % 3 else None

        self.messages = [self.message("system")] if rng.random() < 0.5 else []
        for _ in range(rng.randint(1, 3)):
            self.messages.append(self.message("user"))
            while self.tools and rng.random() < 0.5:
                self.use_tools()
            self.messages.append(self.reply())

        self.variables = {"tools": self.tools, "documents": None, "bos_token": "<s>", "eos_token": "</s>"}
        for flag in ("enable_thinking", "thinking", "preserve_thinking", "clear_thinking"):
            if rng.random() < 0.3:
                self.variables[flag] = rng.random() < 0.5

    def message(self, role):
        content = text(self.rng)
        return {"role": role, "content": [{"type": "text", "text": content}] if self.parts else content}

    def reply(self):
        message = self.message("assistant")
        if self.rng.random() < 0.4:
            # Under both names and in this order, or transformers would add what is missing.
            reasoning = text(self.rng)
            return {"thinking": reasoning, **message, "reasoning_content": reasoning}
        return message

    def use_tools(self):
        rng, calls = self.rng, []
        for _ in range(rng.choice([1, 1, 2, 3])):
            arguments = json.dumps(mapping(rng)) if self.string_arguments else mapping(rng)
            function = {"name": rng.choice(self.tools)["function"]["name"], "arguments": arguments}
            calls.append({"id": f"{rng.randrange(10**9):09}", "type": "function", "function": function})

        self.messages.append(self.reply() | {"tool_calls": calls} | rng.choice([{}, {"content": ""}, {"content": ""}]))
        if rng.random() < 0.1:
            self.messages[-1]["content"] = None
        for call in calls:
            self.messages.append(self.message("tool") | {"tool_call_id": call["id"], "name": call["function"]["name"]})

    def prefixes(self):
        return [{"length": i + 1, "prompt": message["role"] != "assistant"} for i, message in enumerate(self.messages)]


@pytest.fixture
def ask(go_program, now):
    """Asks interop/render, whose clock shows the same time as that of transformers."""
    with asking(go_program("render")) as exchange:
        yield functools.partial(exchange, now=now.isoformat() + "Z")


def reference(source, messages, prompt, variables):
    """What transformers renders, or None if it raises."""
    try:
        rendered, _ = chat_template_utils.render_jinja_template(
            [messages], chat_template=source, add_generation_prompt=prompt, **variables
        )
    except Exception:
        return None
    return rendered[0]


def own_text(render):
    data, own, done = render["text"].encode(), b"", 0
    for start, end, _ in render["spans"]:
        own, done = own + data[done:start], end
    return (own + data[done:]).decode()


def compare(ask, source, rng):
    """Renders every prefix of some conversations, and says for each whether it gave text."""
    assert "error" not in ask(template=source)
    rendered = []

    for number in range(CONVERSATIONS):
        chat = Conversation(rng, number)
        answer = ask(
            variables={name: json.dumps(given) for name, given in chat.variables.items()},
            messages=[json.dumps(message) for message in chat.messages],
            prefixes=chat.prefixes(),
        )
        assert answer["reused"] == answer["fresh"]

        for prefix, ours in zip(chat.prefixes(), answer["reused"], strict=True):
            expected = reference(source, chat.messages[: prefix["length"]], prefix["prompt"], chat.variables)
            assert (None if "error" in ours else ours["text"]) == expected, ours.get("error")

            shown = ours.get("error") or own_text(ours)
            assert MARK not in shown
            assert json.dumps(MARK).strip('"') not in shown
            rendered.append(expected is not None)

    return rendered


def test_trl_ships_many_templates():
    assert len(TEMPLATES) > 100


def test_stock_templates(ask, seed, subtests):
    rendered = []

    for file in TEMPLATES:
        with subtests.test(file.name):
            source = file.locate().read_bytes().decode()
            outcomes = compare(ask, source, random.Random(f"{seed} {file.name}"))
            assert any(outcomes)
            rendered += outcomes

    assert sum(rendered) > 0.7 * len(rendered)


@pytest.mark.parametrize("family", ["qwen2_5", "qwen3", "llama3_1", "gemma3", "deepseek_v3", "smollm2"])
def test_templates_of_tokenizers(ask, seed, tokenizers, family):
    config = json.loads((tokenizers[family] / "tokenizer_config.json").read_bytes())
    assert any(compare(ask, config["chat_template"], random.Random(seed)))


# A grammar of templates, sensible or not. A capital letter stands for one of its own choices, which are set apart by
# commas with two spaces; where they would go on too long, those of the small letter are taken.
GRAMMAR = {
    "i": "0,  1,  2,  3,  -1,  -2,  7,  n",
    "s": r"""'',  'a',  ' ',  'B b',  'a,,c',  ' x\ty \n',  'ßΣ İΣ',  '<a&\'">',  '12',  ' -1.50e1',  'é\r\n\nb',  s""",
    "l": "[],  [3, 1, 2],  ['b', 'A', 'a'],  (1, 'a'),  range(4),  l,  rows,  d.items(),  d.keys(),  d.values()",
    "d": "{},  {'b': 1, 'A': [2]},  {1: 2, 1.0: 3, none: 4},  d,  rows[0]",
    "v": "i,  s,  l,  d,  none,  true,  false,  0.5,  -2.5,  1e16,  big,  nothing,  (s|safe)",
    "I": "i,  i,  (I + I),  (I - I),  (I * V),  (V // V),  (V % V),  (V / V),  (-V),  (V|length),  (V|int),  (V|float),"
    "  (V|abs),  (V|round(i)),  (V|round(1, 'ceil')),  S.find(S),  S.rfind(S, I, I),  S.count(S, I),  (L|sum),"
    "  L.index(V),  (S|wordcount),  (2 ** i)",
    "S": "s,  (S + S),  (S + S + V),  (V ~ V),  (S * I),  S[I],  S[I:I],  S[I::I],  (V|string),  (V|trim),  (V|safe),"
    "  (V|e),  (V|upper),  (V|lower),  (V|title),  (V|capitalize),  S.title(),  S.strip(S),  S.lstrip(),  S.rstrip(V),"
    "  S.replace(S, S),  S.replace(S, S, I),  (V|replace(V, V)),  S.join(L),  (L|join(V)),  (L|join(attribute='k')),"
    "  (S|indent),  (S|indent(I, B, blank=B)),  (S|truncate(5, B, leeway=0)),  (V|center(I + 5)),  S.zfill(5),"
    "  S.ljust(I, S),  S.removeprefix(S),  S.removesuffix(S),  (V|tojson),  (V|tojson(B, indent=V)),"
    "  (V|tojson(separators=(',', ':'), sort_keys=true)),  ('%s %r' % (V, V)),  ('%04d|%%' % V),  ('%-6.1f'|format(V)),"
    "  ('%(b)3s' % V),  (S % V),  '{} {!r}{{'.format(V, V),  '{0:>4}{k:.2f}'.format(V, k=V),  '{:03}'.format(V)",
    "L": "l,  [V, V],  (V,),  (L + L),  (L * I),  L[I:],  L[I:I:I],  S.split(),  S.split(S),  S.split(none, I),"
    "  S.rsplit(S, I),  S.rsplit(none, I),  S.splitlines(B),  S.partition(S),  S.rpartition(S),  (V|list),"
    "  (V|reverse|list),  (L|sort),  (L|sort(B, attribute='k')),  (D|dictsort(B)),  (D|dictsort(by='value')),"
    "  (V|items|list),  (L|unique|list),  (L|batch(2, V)|list),  (V|map('upper')|list),  (L|select|list),"
    "  (L|map(attribute='k', default=V)|list),  (L|reject('eq', V)|list),  (L|selectattr('k', 'in', L)|list),"
    "  (L|rejectattr('k')|list),  (range(I, I, I)|list)",
    "D": "d,  {I: V, S: V},  dict(D, k=V),  dict(L),  dict(**{'z': V})",
    "B": "true,  false,  (V == V),  (V != V),  (V < V),  (I <= I < I),  (S >= S),  (L > L),  (V in V),  (S not in S),"
    "  (not V),  (V is defined),  (V is string),  (V is number),  (V is integer),  (V is iterable),  (V is sequence),"
    "  (V is mapping),  (V is callable),  (V is not none),  (V is odd),  (V is lower),  (V is sameas false),"
    "  S.startswith(V),  S.endswith(S, I, I),  S.isdigit(),  S.isalpha(),  S.isupper(),  S.isspace()",
    "V": "v,  v,  I,  S,  S,  L,  D,  B,  (V and V),  (V or V),  (V if B),  (V if V else V),  V[V],  L[I],  D.k,"
    "  (D.items is callable),  (D['pop'] is defined),  D.get(V),  D.get(S, V),  (V|default(V, B)),  (V|first),"
    "  (V|last),  (L|min),  (L|max(B)),  (V|attr('k'))",
    "x": "x,  y",
    "t": "a,  \n,  \n\t,   b \r\n,  {{ x }},  {{- x -}},  {% set x = i %},  {#- note #},  {# note +#},  {{ ns.k }},"
    "  {%+ set ns.k = x %},  {% raw -%} {{ \n {% endraw %}\n,  {{ m(x) if m is defined }}",
    "T": "t,  T T,  T\nT,  T T T,  {% if x %}T{% elif y %}T{% else -%}T{% endif %},  {% if B %}T{%- endif %},"
    "  {% for x in l %}T J{% else %}T{% endfor %},  {% for x in l if x != ns.k %}T J{% endfor %},"
    "  {% set x %}T{% endset %},  {% set x | upper %}T{% endset %},  {% filter trim %}T{% endfilter %},"
    "  {% with x = y %}T{% endwith %},  {% generation %}T{% endgeneration %},  {% set x, y = L %},"
    "  {% macro m(x=y) %}T{% endmacro %},  {% macro c() %}{{ caller(*varargs) }}{% endmacro %}"
    "{% call(x) c(i) %}T{% endcall %}",
    "j": "t",
    "J": "T,  {% if x %}{% break %}{% endif %}T,  {% if loop.index is odd %}{% continue %}{% endif %}T,"
    "  {{ loop.last }}T,  {{ (loop.previtem, loop.nextitem, loop.revindex, loop.changed(y), loop.cycle(1, 2)) }}",
    "b": "true,  false",
}
VARIABLES = {
    "n": 5,
    "big": 10**25 + 1,
    "s": "  Ünï \u2028\x7f😀 it's ",
    "l": [1, "a", None, 2.0, [True]],
    "d": {"k": "v", "items": 0, "b": {"z": 1e-7, "a": []}},
    "rows": [{"k": 2}, {"k": 1, "b": "x"}, {"b": 0.25}],
    "y": "given",
}


def expand(rng, symbol, depth):
    """Only capitals recur. A small letter is a symbol in the choices of capitals, and of v and t."""
    if symbol.isupper() and depth == 0:
        symbol = symbol.lower()

    choice = rng.choice(GRAMMAR[symbol].split(",  "))
    symbols = {"v": "isld", "t": "xi", "j": "t"}.get(symbol, "" if symbol.islower() else "".join(GRAMMAR))
    return re.sub(
        r"(?<![\w'%.!#])[a-zA-Z](?![\w'])",
        lambda found: expand(rng, found[0], depth - 1) if found[0] in symbols else found[0],
        choice,
    )


@pytest.mark.parametrize(
    ("frame", "symbol", "depth", "count"),
    [("{{ [%s] }}", "V", 3, 3000), ("{%% set ns = namespace(k=1) %%}\n  %s {{ x }}\n", "T", 4, 600)],
    ids=["expressions", "statements"],
)
def test_generated_templates(ask, seed, frame, symbol, depth, count):
    rng = random.Random(seed)
    variables = {name: json.dumps(given) for name, given in VARIABLES.items()}
    rendered = refused = 0

    for _ in range(count):
        source = frame % expand(rng, symbol, depth)
        ours = ask(template=source)
        if "error" not in ours:
            ours = ask(variables=variables, messages=[], prefixes=[{"length": 0}])["fresh"][0]

        expected = reference(source, [], False, VARIABLES)
        if "error" in ours:
            refused += expected is not None
        else:
            assert ours["text"] == expected, source
            rendered += 1

    assert rendered > count / 2
    assert refused < count / 50
