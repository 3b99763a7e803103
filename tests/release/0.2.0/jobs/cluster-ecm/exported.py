"""Reproduces a run of evframe 0.2.0."""

from pathlib import Path

from evframe.files import load_project
from evframe.runs import RunSpec, run, write_result

here = Path(__file__).parent
table = load_project(here / 'exported_data.evframe').table
spec = RunSpec(
    algorithm='ecm',
    parameters={'alpha': 'auto',
         'beta': 'auto',
         'delta': 'distinct',
         'focal_sets': 'borders',
         'n_clusters': 3},
    features=('age', 'spend', 'visits', 'channel', 'zone', 'joined'),
    id='customer',
    ignore=('segment',),
    scale=True,
    missing='keep',
    seed=0,
    job=True,
)
result = run(table, spec)
write_result(here / 'exported_result.csv', table, result)
print(result.masses)
