MEAN_HEIGHT = 154.0


def predict(draw, heights):
    return draw["alpha"] + draw["beta"] * (heights - MEAN_HEIGHT)
