from .estimator import CECM as CECM
