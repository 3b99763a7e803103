from .estimator import EvidentialMixture as EvidentialMixture
