import numpy as np

TIME_LIMIT = 50


def episode(horizon):
    observations = []
    for t in range(min(horizon, TIME_LIMIT)):
        observations.append(np.full(10, float(t)))
    return np.array(observations)
