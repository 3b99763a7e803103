from .amounts.estimator import RegressionPool as RegressionPool
from .estimator import EvidentialPool as EvidentialPool
from .source import ClassifierEvidence as ClassifierEvidence
