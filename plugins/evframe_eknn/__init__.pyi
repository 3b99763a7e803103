from .estimator import EKNN as EKNN
