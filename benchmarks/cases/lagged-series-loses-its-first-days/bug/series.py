import numpy as np

SEASON = 7


def split(readings, calendar):
    differenced = readings[SEASON:] - readings[:-SEASON]
    external = calendar.astype(np.float32)
    return differenced, external
