"""Race every feature against its peer, and rank the gaps."""

import argparse
import pkgutil
import re
import sys
from importlib import import_module

from benchmarks import race, races, tables

NAMES = [module.name for module in pkgutil.iter_modules(races.__path__)]


def main():
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("tables", nargs="*", metavar="TABLE", help=f"of {', '.join(NAMES)}; all by default")
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("-k", default="", metavar="REGEX", help="only the jobs that match")
    choice.add_argument("--write", action="store_true", help="put the tables in docs/performance.md")
    options = parser.parse_args()
    if unknown := set(options.tables) - set(NAMES):
        parser.error(f"there is no table {unknown.pop()}")

    misses, failures = [], []
    for name in options.tables or NAMES:
        print(f"\n{name}\n\n{tables.HEADER}", flush=True)
        listed, results = import_module(f"benchmarks.races.{name}").RACES, []
        for each in (each for each in listed if re.search(options.k, each.job)):
            try:
                results.append(race.run(each))
                print(tables.row(results[-1]), flush=True)
            except EOFError:  # its process has said why
                failures.append(each.job)
        if options.write and len(results) == len(listed):
            tables.write(name, results)
        misses += [result for result in results if result.missed]

    print(f"\n{len(misses)} short of the target, the widest gap first:\n")
    for result in sorted(misses, key=lambda result: result.ratio / result.race.target):
        print(f"{result.ratio:6.2f} for {result.race.target:<3g} {result.race.job}")
    if failures:
        sys.exit(f"\nThese could not be run: {'; '.join(failures)}")


if __name__ == "__main__":
    main()
