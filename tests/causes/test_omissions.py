"""The code for a missing step gives the shape that its label states."""

import itertools

import numpy as np
import pytest

from shapelint.graph.axes.slices import Stop
from shapelint.graph.core.nodes import ArrayType, Value
from shapelint_rules.causes.omissions import omission
from shapelint_rules.causes.sides import Side, of_rank


def array(shape):
    return Value(ArrayType("float32", shape))


def missing(side):
    return omission(side, Stop(side.value, (*side.axes, 0)[0], side.size))


@pytest.mark.parametrize(
    ("side", "name", "code"),
    [
        (Side(array((8, 5, 5, 3)), (3,), 75), "a flatten", ".reshape(-1, 75)"),
        (Side(array((8, 3, 6, 7)), (3,), 3), "a transpose", ".transpose(0, 2, 3, 1)"),
        (Side(array((1, 4)), (0,), 6), "a repeat", ".repeat(6, axis=0)"),
        (of_rank(array((8, 1)), 1, (8,)), "a squeeze", ".squeeze(1)"),
        (of_rank(array((8, 9, 4)), 2, (8, 4)), "a pool or a reduction", ".mean(axis=1)"),
        (of_rank(array((8, 4)), 1, (4,)), "a pool or a reduction", ".mean(axis=0)"),
        (of_rank(array((8,)), 2, (8, 4)), "a new axis", "[:, None]"),
    ],
)
def test_each_step_is_named(side, name, code):
    assert missing(side)[:2] == (name, code)


def test_a_size_that_no_step_gives_has_no_omission():
    assert missing(Side(array((8, 5)), (1,), 7)) is None


def test_every_step_gives_its_shape():
    shapes = [s for rank in (1, 2, 3) for s in itertools.product((1, 2, 3, 6), repeat=rank)]
    tried = 0
    for shape, other in itertools.product(shapes, shapes[::5]):
        sides = [Side(array(shape), (axis,), other[0]) for axis in range(len(shape))]
        for side in [of_rank(array(shape), len(other), other), *sides]:
            if (side.excess or side.axes) and (step := missing(side)):
                assert eval(f"x{step.code}", {"x": np.zeros(shape)}).shape == step.shape
                tried += 1
    assert tried > 1000
