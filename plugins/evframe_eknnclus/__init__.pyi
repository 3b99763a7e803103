from .estimator import EKNNClus as EKNNClus
