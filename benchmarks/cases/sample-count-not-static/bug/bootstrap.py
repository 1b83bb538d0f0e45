import jax


def resample(key, data, count):
    rows = jax.random.randint(key, (count, len(data)), 0, len(data))
    return data[rows]


@jax.jit
def standard_error(key, data, count):
    return resample(key, data, count).mean(axis=1).std()
