"""Draws docs/values-4x4.svg, the distribution of values on 4x4 by the number of lines drawn.

It requires matplotlib, and `boxbase` on the path.
"""

import json
import subprocess
from collections import Counter
from pathlib import Path

import matplotlib.pyplot as plt

REPOSITORY = Path(__file__).resolve().parent.parent
BOARD = "4x4"
# Values beyond this magnitude share a band.
MAX_MAGNITUDE = 6
BANDS = range(-MAX_MAGNITUDE, MAX_MAGNITUDE + 1, 2)


def format_band(value: int) -> str:
    suffix = {-MAX_MAGNITUDE: " or less", MAX_MAGNITUDE: " or more"}.get(value, "")
    return f"{value:+}{suffix}" if value else "0"


def main() -> None:
    command = ["boxbase", "stats", BOARD, "--json", "--budget", "60"]
    rows = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)["counts"]
    totals: Counter[int] = Counter()
    untaken_totals: Counter[int] = Counter()
    band_counts: Counter[tuple[int, int]] = Counter()
    for row in rows:
        totals[row["lines_drawn"]] += row["count"]
        if row["boxes_taken"] == 0:
            untaken_totals[row["lines_drawn"]] += row["count"]
            band_counts[row["lines_drawn"], max(-MAX_MAGNITUDE, min(row["value"], MAX_MAGNITUDE))] += row["count"]

    plt.rcParams.update(
        {"svg.hashsalt": "boxbase", "svg.fonttype": "none", "axes.spines.top": False, "axes.spines.right": False}
    )
    figure, (count_axes, value_axes) = plt.subplots(1, 2, figsize=(9, 3.4), width_ratios=[2, 3], layout="constrained")
    for label, counts in [("All", totals), ("No box taken", untaken_totals)]:
        count_axes.plot(list(counts), list(counts.values()), label=label)
    count_axes.set(title="Positions with no box to capture", xlabel="Lines drawn", yscale="log")
    count_axes.legend(frameon=False)

    line_counts = list(untaken_totals)
    shares = [[100 * band_counts[lines, band] / untaken_totals[lines] for lines in line_counts] for band in BANDS]
    colors = [plt.colormaps["RdBu"]((index + 0.5) / len(BANDS)) for index in range(len(BANDS))]
    value_axes.stackplot(line_counts, shares, labels=map(format_band, BANDS), colors=colors, step="mid")
    value_axes.set(title="Value for the mover, with no box taken", xlabel="Lines drawn", ylabel="% of positions")
    value_axes.margins(0)
    value_axes.legend(frameon=False, reverse=True, loc="center left", bbox_to_anchor=(1, 0.5))
    figure.savefig(REPOSITORY / "docs" / f"values-{BOARD}.svg", metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()
