"""Run benchmarks and print their tables in Markdown. The exit status is 1 if a target is missed.

python -m benchmarks --data FOLDER                 everything
python -m benchmarks published --data FOLDER       one group
python -m benchmarks speed.ecm growth.ecm          single modules
"""

import argparse
import importlib
import pkgutil
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import Figure

WITH_DATA = ("quality", "published")
GROUPS = {
    "quality": "Quality on real tables",
    "speed": "Speed",
    "growth": "Growth",
    "published": "Published and reference results",
}


def figures(group: str, wanted: list[str], data: Path) -> Iterator[Figure]:
    for module in pkgutil.iter_modules([str(Path(__file__).parent / group)]):
        name = f"{group}.{module.name}"
        if (group in wanted or name in wanted) and not module.name.startswith("_"):
            measure = importlib.import_module(f"benchmarks.{name}").measure
            yield from measure(data) if group in WITH_DATA else measure()


def line(figure: Figure) -> str:
    value = f"{figure.value:,.0f}" if abs(figure.value) >= 1000 else f"{figure.value:.3g}"
    verdict = "" if not figure.target else " (**missed**)" if figure.missed else " (met)"
    cells = [figure.work, f"{value} {figure.unit}".strip(), figure.target + verdict, figure.detail]
    return "| " + " | ".join(cells) + " |"


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("names", nargs="*", default=list(GROUPS), help="groups or modules")
    parser.add_argument("--data", type=Path, help="the folder of public data sets")
    options = parser.parse_args()
    for name in options.names:
        path = Path(__file__).parent.joinpath(*name.split("."))
        if name not in GROUPS and not ("." in name and path.with_suffix(".py").exists()):
            parser.error(f"there is no benchmark {name!r}")
    groups = [g for g in GROUPS if any(name.split(".")[0] == g for name in options.names)]
    if set(groups) & set(WITH_DATA) and not (options.data and options.data.is_dir()):
        parser.error("these benchmarks need --data FOLDER")
    missed = 0
    for group in groups:
        print(f"\n## {GROUPS[group]}\n\n| Work | Measured | Target | Detail |\n|---|---|---|---|")
        for figure in figures(group, options.names, options.data):
            print(line(figure), flush=True)
            missed += figure.missed
    return int(missed > 0)


if __name__ == "__main__":
    sys.exit(main())
