"""Reproduces a run of evframe 0.1.0."""

from pathlib import Path

from evframe.files import load_project
from evframe.runs import RunSpec, run, write_result

here = Path(__file__).parent
table = load_project(here / 'exported_data.evframe').table
spec = RunSpec(
    algorithm='ecm',
    parameters={'alpha': 2},
    features=('length', 'width', 'weight'),
    target='kind',
    scale=True,
    seed=0,
)
result = run(table, spec)
write_result(here / 'exported_result.csv', table, result)
print(result.masses)
