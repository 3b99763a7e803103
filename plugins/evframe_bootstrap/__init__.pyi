from .estimator import BootstrapClustering as BootstrapClustering
