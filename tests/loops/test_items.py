"""A shortened loop still meets its short batches, its odd items and the ends of its data."""

import itertools
from collections import deque

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

N = 20_000
USUAL = np.zeros((8, 16), "f4")
BOTH_TRACES = pytest.mark.parametrize("other_values", [False, True])


def with_odd(odd, usual=USUAL, at=12_345):
    return [odd if index == at else usual for index in range(N)]


@settings(max_examples=100, deadline=None, derandomize=True)
@given(
    length=st.integers(2_000, 400_000),
    size=st.sampled_from([2, 32, 100]),
    steps=st.integers(1_000, 30_000),
    start=st.sampled_from(["i * size", "i * size % length", "i % (length // size) * size"]),
    other_values=st.booleans(),
)
def test_the_first_short_batch_runs_exactly_if_it_would_in_the_whole_program(
    run, length, size, steps, start, other_values
):
    names = {"length": length, "size": size, "steps": steps, "data": range(length)}
    source = f"for i in range(steps):\n    at = {start}\n    compute(len(data[at : at + size]))"
    whole = []
    exec(source, {**names, "compute": whole.append})
    done = run(source, other_values, **names)
    assert list(dict.fromkeys(done.computed))[:3] == list(dict.fromkeys(whole))[:3]
    assert set(done.computed) <= set(whole)
    assert len(done.computed) < 100


@BOTH_TRACES
@pytest.mark.parametrize(
    "source",
    [
        "for i in range(10**6):\n    at = i * 8 % 80_003\n    compute(data.T[:, at : at + 8].size)",
        "for i in range(10**6):\n    at = i * 8 % 80_003\n    compute(data.T[..., at:at + 8].size)",
        "at = 0\nwhile True:\n    compute(data[at : at + 8].size)\n    at += 8",
        "at = 0\nfor _ in range(10**6):\n    compute(data[at : at + 8].size)\n    at += 8\n"
        "    if at >= len(data): at = 0",
        "def take(i):\n    return {k: v[i * 8 : i * 8 + 8] for k, v in dict(x=data).items()}\n"
        "for i in range(10**6): compute(take(i % 10_001)['x'].size)",
        "for epoch in range(5_000):\n    for j in range(7):\n"
        "        at = (epoch * 7 + j) * 8\n        compute(data[at : at + 8].size)",
        "for i in range(10**6):\n    end = max(80_003 - i * 8, 0)\n"
        "    compute(data[max(end - 8, 0) : end].size)",
        "def loader():\n    while True:\n"
        "        for at in range(0, len(data), 8): yield data[at : at + 8]\n"
        "batches = loader()\nfor i in range(10**5): compute(next(batches).size)",
    ],
)
def test_a_short_batch_is_reached(run, source, other_values):
    done = run(source, other_values, data=np.zeros((80_003, 1)))
    assert 3 in done.computed
    assert len(done.computed) < 400


@BOTH_TRACES
@pytest.mark.parametrize(
    ("use", "first"),
    [
        ("data[i]", 50_000),
        ("data[i] = 1", 50_000),
        ("data[2 * i + 1]", 25_000),
        ("data[i // 2]", 100_000),
        ("data[-i]", 50_001),
        ("data[np.arange(i * 4, i * 4 + 4)]", 12_500),
        ("table[i]", 50_000),
    ],
)
def test_an_index_fails_in_the_iteration_where_it_really_does(run, use, first, other_values):
    source = f"""
        try:
            for i in range(10**6):
                compute()
                {use}
        except LookupError:
            pass
    """
    names = {"data": np.zeros(50_000), "table": dict.fromkeys(range(50_000)), "np": np}
    assert run(source, other_values, **names).i == first


WAYS = {
    "iterated": "for item in items: use(item)",
    "zipped": "for item, _ in zip(items, items[::-1]): use(item)",
    "indexed": "for i in range(N): use(items[i])",
    "backwards": "for i in range(N - 1, -1, -1): use(items[i])",
    "round": "for i in range(15_000, 10**6): use(items[i % N])",
    "sliced": "for i in range(0, N, 10): [use(item) for item in items[i : i + 10]]",
    "nested": "for a in range(N // 200):\n    for b in range(200): use(items[a * 200 + b])",
    "keyed": "table = dict(enumerate(items))\nfor i in range(N): use(table[i])",
    "shuffled": "for i in order: use(items[i])",
    "looked up": "for i in range(N): use(items[order[i]])",
    "batched": "for i in range(0, N, 4): [use(items[j]) for j in order[i : i + 4]]",
    "fetched": "loader = iter(items)\nfor i in range(N): use(next(loader))",
    "cycled": "loader = cycle(items)\nn = 0\nwhile n < 10**5:\n    n += 1\n    use(next(loader))",
}


def meets(run, way, items, odd, other_values=False):
    source = f"def use(item): compute(item is odd)\n{WAYS[way]}"
    order = np.random.default_rng(0).permutation(N)
    done = run(source, other_values, items=items, odd=odd, order=order, N=N, cycle=itertools.cycle)
    assert len(done.computed) < 1_000
    return True in done.computed


@BOTH_TRACES
@pytest.mark.parametrize("way", WAYS)
def test_an_odd_item_is_met_however_it_is_reached(run, way, other_values):
    odd = USUAL[:, :15]
    assert meets(run, way, with_odd(odd), odd, other_values)


@pytest.mark.parametrize("way", ["iterated", "indexed", "fetched"])
@pytest.mark.parametrize(
    ("usual", "odd"),
    [
        (USUAL, USUAL.astype("i4")),
        (USUAL, None),
        ({"x": USUAL}, {"image": USUAL}),
        ((USUAL, 1), (USUAL, "1")),
        ([1, 2, 3], [1, 2]),
        ([USUAL] * 4, [USUAL, USUAL, USUAL.T, USUAL]),
    ],
)
def test_what_makes_an_item_odd(run, way, usual, odd):
    assert meets(run, way, with_odd(odd, usual), odd)


@pytest.mark.parametrize("way", ["iterated", "indexed"])
@pytest.mark.parametrize("shape", [(50, 15), (0, 16), (600, 16)])
def test_an_odd_item_among_ragged_ones(run, way, shape):
    lengths = np.random.default_rng(0).integers(20, 100, N)
    items = [np.broadcast_to(0.0, (length, 16)) for length in lengths]
    odd = items[12_345] = np.zeros(shape)
    assert meets(run, way, items, odd)


def test_an_item_that_the_program_never_takes_is_not_run(run):
    odd = USUAL.T
    done = run("for i in range(N // 2): compute(items[2 * i].shape)", items=with_odd(odd), N=N)
    assert set(done.computed) == {USUAL.shape}


def test_a_random_draw_is_awaited_if_near_and_reported_if_far(run):
    source = "for _ in range(10**6): compute(items[rng.integers(len(items))].shape)"
    near = run(source, items=[USUAL] * 59 + [USUAL.T], rng=np.random.default_rng(1))
    assert USUAL.T.shape in near.computed
    far = run(source, items=with_odd(USUAL.T), rng=np.random.default_rng(1))
    assert far.loops[0]["undrawn"] == ["/main.py", 1]


@BOTH_TRACES
@pytest.mark.parametrize(("steps", "ends"), [(N, False), (N + 1, True), (10**6, True)])
def test_a_loader_runs_out_exactly_if_it_really_does(run, steps, ends, other_values):
    source = """
        ended = None
        for i in range(steps):
            try:
                compute(next(loader).shape)
            except StopIteration:
                ended = i
                break
    """
    done = run(source, other_values, steps=steps, loader=iter([USUAL] * N))
    assert done.ended == (N if ends else None)


@pytest.mark.parametrize(
    "body",
    [
        "items[i % N]",
        "items[rng.integers(N)]",
        "seen.append(i); seen[i % 3]; seen[len(seen) - 1]",
        "if next(loader, None) is None: loader = iter(items[:500])",
    ],
)
def test_an_ordinary_loop_runs_few_iterations(run, body):
    names = {"items": [USUAL] * N, "N": N, "rng": np.random.default_rng(0), "loader": iter(())}
    done = run(f"seen = []\nfor i in range(10**6):\n    compute()\n    {body}", **names)
    assert len(done.computed) < 40


def test_an_iterator_that_the_loop_feeds_is_not_run_dry(run):
    source = """
        queue = deque()
        def loader():
            for _ in range(10**9): yield queue.popleft()
        batches = loader()
        for i in range(10**6):
            queue.appendleft(batch)
            compute(next(batches).shape)
    """
    assert run(source, deque=deque, batch=USUAL).i == 10**6 - 1


def test_annotations_keep_their_text(run):
    source = "from __future__ import annotations\ndef f(x: list[int]) -> dict[str, x]: pass"
    assert run(source).f.__annotations__ == {"x": "list[int]", "return": "dict[str, x]"}
