"""Reproduces a run of evframe 0.2.0."""

from pathlib import Path

from evframe.files import load_project
from evframe.runs import RunSpec, run, write_result

here = Path(__file__).parent
table = load_project(here / 'exported_data.evframe').table
spec = RunSpec(
    algorithm='sources',
    features=('g1', 'g2', 'g3', 'g4', 'careless'),
    id='essay',
    target='truth',
    scale=True,
    missing='keep',
    seed=0,
    job=True,
)
result = run(table, spec)
write_result(here / 'exported_result.csv', table, result)
print(result.masses)
