from .estimator import SECM as SECM
