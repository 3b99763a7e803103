from .estimator import EvidentialNetwork as EvidentialNetwork
