"""Holds the verdicts of scan's parsers against CPython's and Bash's, on whole, cut and mutated code."""

import ast
import random
import re
import subprocess
import sys
import sysconfig
import warnings
from pathlib import Path

from harness import step

TOKEN = re.compile(r"\w+|\s+|.", re.DOTALL)

# Before 3.12, CPython refuses some f-strings that scan takes.
F_STRING = re.compile(r"""\b(r?f|fr)["']""", re.IGNORECASE)

SCRIPT = """\
set -e
count() { local n=0; for f in "$@"; do n=$((n + 1)); done; echo "$n"; }
if [[ -d $1 && ! -e "$1/done" ]]; then
  find "$1" -name '*.py' | while read -r f; do (cat "$f") >> all; done
elif test -z "$(count a b)"; then
  case $1 in a | b) exit 1 ;; *) { echo no; } ;; esac
fi
"""


def broken(rng, code, inserts):
    """The code with its end cut off, or with a token removed or added."""
    tokens = TOKEN.findall(code)
    at = rng.randrange(len(tokens))
    rest = rng.choice([[], tokens[at + 1 :], [rng.choice(inserts), *tokens[at:]]])
    return "".join(tokens[:at] + rest)


def verdicts(mill, programs, name):
    rows = mill.jsonl({"n": n, "code": code} for n, code in enumerate(programs))
    mill.run([step("read", path=rows), step("scan", text="code", language=name), step("dataset", name="out")])
    return [row["parses"] for row in mill.sql('SELECT scan.parses AS parses FROM "out" ORDER BY n')]


def cpython_parses(code):
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(code, feature_version=min(sys.version_info[:2], (3, 13)))
    except SyntaxError:
        return False
    return True


def test_python_parses_as_in_cpython(mill, seed):
    rng = random.Random(seed)
    files = [path.read_text(encoding="utf-8") for path in sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))]
    parts = [part for file in files for part in re.split(r"\n\n(?=def |class )", file)]
    parts = [part for part in parts if 0 < len(part) < 1000 and not F_STRING.search(part) and "\\N" not in part]

    inserts = [*"*=:,;()[]{}.@'\"\\\n\t ", "**", ":=", " not ", " in ", " if ", " for ", " yield ", " lambda ", "0"]
    programs = files + [broken(rng, rng.choice(parts), inserts) for _ in range(5000)]
    expected = [cpython_parses(code) for code in programs]
    assert 1000 < sum(expected) < len(programs) - 1000

    got = verdicts(mill, programs, "a.py")
    assert [code for code, a, b in zip(programs, got, expected, strict=True) if a != b] == []


def test_scripts_that_parse_do_so_in_bash(mill, seed):
    rng = random.Random(seed)
    inserts = [*";&|(){}'\"\n", " fi ", " do ", " then ", "$("]
    programs = [SCRIPT] + [broken(rng, SCRIPT, inserts) for _ in range(300)]

    def bash_parses(code):
        # A mistake inside [[ ]] is printed, but leaves the exit code 0.
        done = subprocess.run(["bash", "-O", "extglob", "-n"], input=code, text=True, capture_output=True, check=False)
        return done.returncode == 0 and not done.stderr

    taken = [code for code, parses in zip(programs, verdicts(mill, programs, "a.sh"), strict=True) if parses]
    assert SCRIPT in taken
    assert [code for code in taken if not bash_parses(code)] == []
