"""Reproduces a run of evframe 0.2.0."""

from pathlib import Path

from evframe.files import load_project
from evframe.runs import RunSpec, run, write_result

here = Path(__file__).parent
table = load_project(here / 'exported_data.evframe').table
spec = RunSpec(
    algorithm='eknn',
    parameters={'n_neighbors': 10},
    features=('age', 'spend', 'visits', 'channel', 'zone', 'joined'),
    id='customer',
    target='segment',
    scale=True,
    missing='keep',
    seed=0,
    job=True,
    per_class=True,
    costs={'family': {'family': 0.0, 'ask': 0.5, 'student': 2.0, 'retired': 2.0},
         'student': {'student': 0.0, 'ask': 0.5, 'family': 1.0, 'retired': 1.0},
         'retired': {'retired': 0.0, 'ask': 0.5, 'family': 1.0, 'student': 3.0}},
)
result = run(table, spec)
write_result(here / 'exported_result.csv', table, result)
print(result.masses)
