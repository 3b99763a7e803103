"""Reproduces a run of evframe 0.2.0."""

from pathlib import Path

from evframe.files import load_project
from evframe.runs import RunSpec, run, write_result

here = Path(__file__).parent
table = load_project(here / 'exported_data.evframe').table
spec = RunSpec(
    algorithm='pool',
    features=('age', 'spend', 'visits', 'channel', 'zone', 'joined'),
    id='customer',
    target='segment',
    scale=True,
    missing='keep',
    seed=0,
    job=True,
    risk=0.1,
)
result = run(table, spec)
write_result(here / 'exported_result.csv', table, result)
print(result.masses)
