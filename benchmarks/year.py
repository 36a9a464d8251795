"""A synthetic year of automatic closes: how often the alarm is raised, with and without a real fall.

`readiness` proves a threshold on the year before. The agent is then switched on and spares the control group, people
undo some of its wrong closes, and the benchmark is refreshed from the newest PRs. Usage: year.py [YEARS]
"""

import sys

from common import header, row
from support.year import Year, first_alarm

YEARS = int(sys.argv[1]) if len(sys.argv) > 1 else 200
CASES = [
    Year(precision=0.9),
    Year(precision=0.9, undone=1),
    Year(precision=0.9, undone=1, limit=500),
    Year(precision=0.9, undone=1, refreshes=52),
    Year(precision=0.8),
    Year(precision=0.7),
    Year(precision=0.7, undone=0.5),
    Year(precision=0.7, limit=500),
    Year(precision=0.5),
    Year(precision=0.5, limit=500),
]

header("True precision", "Wrong closes undone", "Benchmark's PRs", "Refreshes", "Years with an alarm", "Median day")
for year in CASES:
    days = sorted(day for seed in range(YEARS) if (day := first_alarm(year, seed)) is not None)
    median = days[len(days) // 2] if days else "n/a"
    row(f"{year.precision:.0%}", f"{year.undone:.0%}", year.limit, year.refreshes, f"{len(days) / YEARS:.1%}", median)
