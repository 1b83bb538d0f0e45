"""What a dry trace does in place of JAX or Flax gives what they would."""

from pathlib import Path

import pytest

from interpreters import ALL, OLDEST
from shapelint.results import Status
from tracing import lines_of, trace

SAMPLES = Path(__file__).parent / "samples"


@pytest.mark.parametrize("python", ALL)
def test_small_computations_have_their_true_results_uncompiled(project, warm, python):
    root = project({"main.py": (SAMPLES / "arithmetic.py").read_text()})
    status, output = warm.run(python, ["main.py"], root)
    assert status == 0, output
    compilations = "20" if python == str(OLDEST) else "0"  # it runs lone primitives without `jit`
    result = trace(root, "main.py", compilations, python=python)
    assert (result.status, result.findings, result.skipped) == (Status.FINISHED, (), ())


@pytest.mark.parametrize("python", ALL)
def test_a_parameter_is_still_refused_after_equal_ones_were_accepted(project, python):
    code = """
        import flax.linen as nn, jax, jax.numpy as jnp

        net, x = nn.Sequential([nn.Dense(4), nn.Dense(4)]), jnp.ones(4)
        variables = net.init(jax.random.PRNGKey(0), x)
        net.apply(variables, x)
        first = variables["params"]["layers_0"]
        net.apply({"params": {"layers_0": first, "layers_1": {**first, "bias": jnp.ones(1)}}}, x)
        """
    result = trace(project({"main.py": code}), "main.py", python=python)
    assert "ScopeParamShapeError" in result.raised
    assert 7 in lines_of(result.crash)
