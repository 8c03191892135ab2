"""Times every protocol, scheduler, transport and interface beside a reference, and prints the slowest first.

python -m benchmarks.speed [--rounds N] [NAME]... [INPUT]...

Without names it times everything, in about ten minutes. A name is an entry, such as `spf` or `view`, or one of
`protocols`, `schedulers`, `transports` and `interfaces`. An input is a network, such as `grid`. `--list` shows
them all. It needs g++ and libns3-dev, and the live entries an idle machine.
"""

import gc
import sys
import time
from argparse import ArgumentParser, RawDescriptionHelpFormatter
from collections import defaultdict

from benchmarks.speed.entries import Entry, Measure, entries
from routerd import compiled
from routerd.support.collector import spare_what_exists

_SECONDS_PER_ROUND = 2
"""What has used up its seconds of all rounds is left out of the rest."""


def chosen(words: set[str]) -> list[Entry]:
    every = list(entries())
    inputs = words & {each.input for each in every}
    names = words - inputs
    if unknown := names - {word for each in every for word in (each.name, each.group)}:
        sys.exit(f"Nothing is called {', '.join(sorted(unknown))}. --list shows what there is.")
    return [
        each
        for each in every
        if (not names or names & {each.name, each.group}) and (not inputs or each.input in inputs)
    ]


def best_rates(timed: list[Entry], rounds: int) -> dict[Measure, float]:
    """The best of interleaved rounds, since noise only ever slows a run.

    A reference gets every round. One slow run of it would flatter all that stands beside it.
    """
    measures = list(dict.fromkeys(measure for each in timed for measure in (each.theirs, each.ours)))
    references = {each.theirs for each in timed}
    best: dict[Measure, float] = defaultdict(float)
    spent: dict[Measure, float] = defaultdict(float)
    for round in range(1, rounds + 1):
        for number, measure in enumerate(measures, 1):
            if sys.stderr.isatty():
                print(f"\rRound {round} of {rounds}: {number} of {len(measures)} ", end="", file=sys.stderr)
            if measure in references or spent[measure] < _SECONDS_PER_ROUND * rounds:
                gc.collect()
                began = time.monotonic()
                best[measure] = max(best[measure], measure())
                spent[measure] += time.monotonic() - began
    return best


def print_table(timed: list[Entry], rates: dict[Measure, float]) -> None:
    """An entry's place is that of its worst input."""

    def ratio(entry: Entry) -> float:
        return rates[entry.ours] / rates[entry.theirs]

    rows: dict[str, list[Entry]] = defaultdict(list)
    for each in sorted(timed, key=ratio):
        rows[each.name].append(each)
    print("\n| entry | beside | times as fast | for each CPU second |\n| --- | --- | --- | --- |")
    for name, row in rows.items():
        ratios = ", ".join(f"{each.input} {ratio(each):.{1 if ratio(each) >= 3 else 2}f}" for each in row)
        paces = ", ".join(_rounded(rates[each.ours]) for each in row)
        print(f"| `{name}` | {row[0].reference} | {ratios} | {paces} {row[0].unit} |")


def _rounded(rate: float) -> str:
    size, prefix = next(each for each in ((1e6, "M"), (1e3, "k"), (1, "")) if rate >= each[0] or not each[1])
    return f"{float(f'{rate / size:.3g}'):g}{prefix}"


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__, formatter_class=RawDescriptionHelpFormatter)
    parser.add_argument("words", nargs="*", metavar="NAME_OR_INPUT")
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument("--list", action="store_true")
    arguments = parser.parse_args()
    timed = chosen(set(arguments.words))
    if arguments.list:
        for name in dict.fromkeys(each.name for each in timed):
            print(f"{name:16}", *(each.input for each in timed if each.name == name))
        sys.exit()
    if not (compiled.in_use or compiled.is_turned_off()):
        sys.exit(
            "The core is not compiled. Run `make core`, or set ROUTERD_COMPILED=0 to time it interpreted."
        )
    spare_what_exists()  # as the command line does
    timed.sort(key=lambda each: each.input)  # so that each is timed soon after its reference
    print_table(timed, best_rates(timed, arguments.rounds))
