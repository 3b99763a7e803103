from .estimator import FCM as FCM
