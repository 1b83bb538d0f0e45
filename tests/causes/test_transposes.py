from tracing import trace


def test_a_transpose_of_data_that_has_worked_is_the_first_cause(project):
    code = """
        import flax.linen as nn, jax, numpy as np

        def batch():
            return np.ones((8, 12, 12, 3), np.float32)

        def eval_batch():
            images = batch()
            return images.transpose(0, 3, 1, 2)

        net = nn.Conv(4, (3, 3))
        variables = net.init(jax.random.key(0), batch())
        net.apply(variables, batch())
        net.apply(variables, eval_batch())
        """
    crash = trace(project({"main.py": code}), "main.py").crash
    assert crash.causes[0].span.line == 8
