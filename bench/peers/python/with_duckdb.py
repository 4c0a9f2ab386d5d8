"""Runs the statements that it is given in DuckDB, on all cores, and prints the rows of the last one."""

import os
import sys

import duckdb


def main() -> None:
    # DuckDB counts the machine's cores, and not those that this process may use.
    with duckdb.connect(config={"threads": len(os.sched_getaffinity(0))}) as database:
        for row in database.execute(sys.argv[1]).fetchall():
            print(*row, sep=",")


if __name__ == "__main__":
    main()
