from .estimator import ENNreg as ENNreg
