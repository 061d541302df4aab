"""The drafter alone, on the examples that it was never taught: `python -m benchmarks.drafter`."""

import statistics
import sys
import time
from pathlib import Path

from graphs.planner.bank import bundled_examples
from graphs.planner.drafter import WEIGHTS, Drafter
from graphs.planner.lessons import Lessons
from graphs.planner.planner import SURE
from graphs.planner.steps import calls_for
from graphs.planner.teaching import is_held_out
from models.calls import format_calls


def main(weights: Path, show: bool) -> None:
    drafter = Drafter(weights)
    examples = [example for example in bundled_examples() if is_held_out(example)]
    results, seconds = [], []
    for example, (known, context) in zip(examples, Lessons(examples).settings(), strict=True):
        start = time.perf_counter()
        drafts = drafter.drafts(example.words, known, context)
        seconds.append(time.perf_counter() - start)
        wanted = format_calls(calls_for(example.steps, example.words), [])
        plans = [format_calls(draft.calls, []) for draft in drafts]
        chance = drafts[0].probability if drafts else 0
        results.append((chance, plans[:1] == [wanted], wanted in plans))
        if show and plans[:1] != [wanted]:
            print(f"{example.question}\n   {wanted}  |  {plans[:1]} {chance:.2f}")

    print(f"{len(results)} examples, median {statistics.median(seconds) * 1000:.0f} ms")
    print(f"the first draft is exact: {statistics.mean(r[1] for r in results):.1%}")
    print(f"some draft is exact: {statistics.mean(r[2] for r in results):.1%}")
    for bar in sorted({0.5, 0.8, SURE, 0.99}):
        sure = [exact for chance, exact, _ in results if chance >= bar]
        print(
            f"from {bar}: {len(sure) / len(results):.0%} of all, {statistics.mean(sure):.1%} exact"
        )


if __name__ == "__main__":
    paths = [Path(each) for each in sys.argv[1:] if each != "--show"]
    main(paths[0] if paths else WEIGHTS, "--show" in sys.argv)
