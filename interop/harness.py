"""Drives the built programs from outside, as a user would."""

import contextlib
import json
import os
import subprocess
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent

# Exit codes.
COMPLETED, FAILED, MISUSED, PARTIAL = range(4)

Row = dict[str, Any]


def step(uses: str, id: str | None = None, source: str | list[str] | None = None, **options: Any) -> Row:
    """One step of a spec; source is its `from`, and the options are its `with`."""
    keys = {"id": id, "uses": uses, "from": source, "with": options}
    return {key: value for key, value in keys.items() if value}


def system(text: str) -> Row:
    return {"role": "system", "content": text}


def user(text: str) -> Row:
    return {"role": "user", "content": text}


def reply(text: str, **more: Any) -> Row:
    return {"role": "assistant", "content": text, **more}


def write_jsonl(path: Path, rows: Iterable[Row]) -> Path:
    path.write_text("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows), encoding="utf-8")
    return path


def read_jsonl(text: str) -> list[Row]:
    # Not splitlines, which also splits at characters that JSON leaves unescaped.
    return [json.loads(line) for line in text.split("\n") if line]


@contextlib.contextmanager
def asking(program: Path) -> Iterator[Callable[..., Row]]:
    """Starts a program that answers each line of JSON with one, and yields a function that puts a request to it."""
    with subprocess.Popen([program], stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8") as process:

        def ask(**request: Any) -> Row:
            assert process.stdout
            print(json.dumps(request), file=process.stdin, flush=True)
            answer: Row = json.loads(process.stdout.readline())
            return answer

        yield ask


class Mill:
    """The command, with a working folder and a lake of its own."""

    def __init__(self, binary: Path, home: Path) -> None:
        self.binary = binary
        self.home = home
        self.env = {**os.environ, "ROWMILL_LAKE": str(home / "lake")}
        self._paths = 0

    def fresh_path(self, stem: str, suffix: str = "") -> Path:
        self._paths += 1
        return self.home / f"{stem}{self._paths}{suffix}"

    def jsonl(self, rows: Iterable[Row]) -> Path:
        """Writes the rows to a new file."""
        return write_jsonl(self.fresh_path("rows", ".jsonl"), rows)

    def call(self, *args: str | Path, expect: int = COMPLETED) -> str:
        """Runs the command, checks its exit code, and returns its standard output."""
        done = subprocess.run(
            [self.binary, *args],
            cwd=self.home,
            env=self.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=600,
            check=False,
        )
        if done.returncode != expect:
            raise AssertionError(f"{args} exited with {done.returncode}, not {expect}:\n{done.stderr}{done.stdout}")
        return done.stdout

    def run(self, steps: list[Row], *flags: str, expect: int = COMPLETED) -> Row:
        """Runs a spec of these steps, whose options may hold paths, and returns the record of the run."""
        spec = self.fresh_path("spec", ".yaml")
        text = json.dumps({"name": "interop", "version": 1, "steps": steps}, ensure_ascii=False, default=os.fspath)
        spec.write_text(text, encoding="utf-8")

        record: Row = json.loads(self.call("run", spec, "--json", *flags, expect=expect))
        return record

    def sql(self, query: str) -> list[Row]:
        return read_jsonl(self.call("sql", query, "--format", "jsonl"))

    def pull(self, dataset: str, *flags: str) -> Path:
        """Pulls a dataset into a new folder."""
        folder = self.fresh_path("pulled")
        self.call("dataset", "pull", dataset, folder, *flags)
        return folder

    def rows(self, dataset: str) -> list[Row]:
        """A dataset's rows, shard by shard in the order of their names, as pyarrow or json reads them."""
        from pyarrow import parquet

        rows: list[Row] = []
        for shard in sorted(self.pull(dataset).glob("data/*")):
            if shard.suffix == ".parquet":
                rows += parquet.read_table(shard).to_pylist()
            else:
                rows += read_jsonl(shard.read_text(encoding="utf-8"))
        return rows
