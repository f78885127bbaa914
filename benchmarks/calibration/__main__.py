"""Calibration of the delay and the forecast over 108 designs. All the data is simulated.

    python -m benchmarks.calibration [delays] [shapes] [forecasts] [--size N]
        [--keep FOLDER] [--cells]

At size N each cell has 32 N studies for the delay and 3 N for the forecast. The default, 1, takes
about a minute. The full size is 8. With --keep, finished rounds are stored in FOLDER, so a run can
be stopped, resumed or enlarged; empty the folder when the code changes. --cells lists every cell.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import binom

from benchmarks.calibration import delays, forecasts, unlike_shapes
from benchmarks.calibration.designs import CELLS, SHAPES, Cell
from benchmarks.harness import print_table

# The methods were developed on seeds below this.
SEED = 10_000
MARGINS = (["design", "schedule"], ["trouble"], ["fruit"], ["shape"])


def delay_round(number):
    """Every arm and shape, once in each cell."""
    size = len(delays.ARMS) * len(SHAPES)
    for index, cell in enumerate(CELLS):
        for each in range(size * (number + index), size * (number + index + 1)):
            rng = np.random.default_rng([SEED, index, each])
            yield cell._asdict() | delays.study(cell, each, rng)


def shapes_round(number):
    """Each pair of unlike shapes, three times on each schedule and in each design."""
    for index, case in enumerate(3 * unlike_shapes.CASES):
        yield unlike_shapes.study(*case, np.random.default_rng([SEED + 2, index, number]))


def forecast_round(number):
    """Every moment once in each cell. The shapes take turns, by cell and by round."""
    size = len(forecasts.MOMENTS)
    for index, cell in enumerate(CELLS):
        for each in range(size * (number + index), size * (number + index + 1)):
            rng = np.random.default_rng([SEED + 1, index, each])
            for row in forecasts.study(cell, each, rng):
                yield cell._asdict() | row | {"study": f"{index}-{each}"}


def run(one_round, size, folder):
    tables = []
    for number in range(size):
        kept = folder and folder / f"{one_round.__name__}-{number}.csv"
        if kept and kept.exists():
            tables.append(pd.read_csv(kept))
            continue
        tables.append(pd.DataFrame(one_round(number)))
        if kept:
            folder.mkdir(parents=True, exist_ok=True)
            tables[-1].to_csv(kept.with_suffix(".part"), index=False)
            kept.with_suffix(".part").replace(kept)
    return pd.concat(tables, ignore_index=True)


def grouped(table, by):
    for levels, own in table.groupby(by, sort=False):
        yield ", ".join(map(str, levels)), own


def show_delays(studies, margins):
    print("Delays. Shares are in %, with their Monte Carlo standard errors.\n")
    header = ["false differences", "small delay found", "by the best standard test"]
    for by in margins:
        rows = []
        for name, own in [*grouped(studies, by), ("all", studies)]:
            s = delays.summary(own)
            false = share(s["false"], s["studies"] / 2)
            found, best = (share(s[each], s["studies"] / 4) for each in ("found", "best"))
            covers = share(s["covers"], s["intervals"])
            rows.append((name, false, found, f"{best} ({s['by']})", covers, f"{s['no test']:.0f}"))
        print_table([", ".join(by), *header, "95% interval covers", "no test"], rows)

    cells = pd.DataFrame([delays.summary(own) for _, own in grouped(studies, list(Cell._fields))])
    nulls = cells["studies"] // 2
    by_chance = binom.sf(np.floor(0.07 * nulls), nulls, 0.05).sum()
    beyond = binom.sf(np.round(cells["false"] / 100 * nulls) - 1, nulls, 0.07) < 0.05
    print(
        f"Of {len(cells)} cells, {(cells['false'] > 7).sum()} show over 7% false differences, "
        f"where a test of exactly 5% would give {by_chance:.0f}; {beyond.sum()} are significantly "
        f"over 7%. The worst is {cells['false'].max():.1f}%. Coverage is below 90% in "
        f"{(cells['covers'] < 90).sum()} cells, and at least {cells['covers'].min():.0f}%.\n"
    )


def show_shapes(studies):
    print("Unlike shapes with no true delay. Shares are in %, and errors in days.\n")
    rows = [
        (
            name,
            *(share(100 * own[each].mean(), len(own)) for each in ("false", "unwarned")),
            f"{own['error'].mean():.2f}",
        )
        for name, own in [*grouped(studies, ["days apart", "design"]), ("all", studies)]
    ]
    print_table(["days apart, design", "false delays", "with no warning", "mean error"], rows)


def show_forecasts(fruit, margins):
    print("Forecasts. Standard errors take the study as the unit. Errors are in days.\n")
    for by in [*margins, ["moment"]]:
        rows = []
        for name, own in [*grouped(fruit, by), ("all", fruit)]:
            s = forecasts.summary(own)
            covers = f"{s['covers']:.1f} ± {s['covers_se']:.1f}"
            rows.append(
                (name, covers, *(f"{s[e]:.2f}".replace("nan", "") for e in ("error", "plain")))
            )
        print_table([", ".join(by), "90% interval covers", "error", "of the mean day"], rows)
    print_table(["chance stated, %", "fruit", "mean stated", "came true"], forecasts.chances(fruit))


def share(percent, count):
    return f"{percent:.1f} ± {np.sqrt(percent * (100 - percent) / max(count, 1)):.1f}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("parts", nargs="*")
    parser.add_argument("--size", type=int, default=1)
    parser.add_argument("--keep", type=Path)
    parser.add_argument("--cells", action="store_true")
    asked = parser.parse_args()
    margins = [*MARGINS, *[list(Cell._fields)] * asked.cells]
    if "delays" in asked.parts or not asked.parts:
        show_delays(run(delay_round, asked.size, asked.keep), margins)
    if "shapes" in asked.parts or not asked.parts:
        show_shapes(run(shapes_round, asked.size, asked.keep))
    if "forecasts" in asked.parts or not asked.parts:
        show_forecasts(run(forecast_round, asked.size, asked.keep), margins)
