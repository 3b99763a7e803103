from .estimator import EVCLUS as EVCLUS
