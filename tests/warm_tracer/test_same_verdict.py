"""After any edit, a warm trace ends as a cold one does.

The libraries named `einops` and `jmp` count as neutral; any other name does not.
"""

import psutil
import pytest

from interpreters import ALL

READS_A_VARIABLE = {"einops.py": "import os; SEEN = os.environ.get('MODE')"}
SHOW = "import einops; print('=', einops.SEEN)"
# name: the libraries, the program before the edit, and after it
EDITS = {
    "a variable is set first": (
        READS_A_VARIABLE,
        SHOW,
        f"import os; os.environ['MODE'] = 'a'; {SHOW}",
    ),
    "a variable is no longer set": (
        READS_A_VARIABLE,
        f"import os; os.environ['MODE'] = 'a'; {SHOW}",
        SHOW,
    ),
    "a variable is set too late": (
        READS_A_VARIABLE,
        f"import os; os.environ['MODE'] = 'a'; {SHOW}",
        f"import os, einops; os.environ['MODE'] = 'a'; {SHOW}",
    ),
    "a library sets a variable": (
        {"sets.py": "import os; os.environ['MODE'] = 'b'"},
        "import sets, os; print('=', os.environ.get('MODE'))",
        "import os; print('=', os.getenv('MODE')); import sets; print('=', os.getenv('MODE'))",
    ),
    "a submodule's import is dropped": (
        {"einops/__init__.py": "", "einops/layers.py": "SIZE = 3"},
        "import einops.layers; print('=', einops.layers.SIZE)",
        "import einops; print('=', einops.layers.SIZE)",
    ),
    "a submodule came with another library": (
        {"einops/__init__.py": "", "einops/layers.py": "", "jmp.py": "from einops import layers"},
        "import einops.layers, jmp; print('=', einops.layers.__name__)",
        "import jmp, einops; print('=', einops.layers.__name__, 'again')",
    ),
    "an import that registers is dropped": (
        {"einops.py": "TASKS = {}", "tasks.py": "import einops; einops.TASKS['walk'] = 1"},
        "import einops, tasks; print('=', einops.TASKS['walk'])",
        "import einops; print('=', einops.TASKS['walk'])",
    ),
    "it moves into a function that runs too late": (
        {"einops.py": "TASKS = {}", "tasks.py": "import einops; einops.TASKS['walk'] = 1"},
        "import einops, tasks; print('=', einops.TASKS)",
        "import einops; print('=', einops.TASKS)\ndef late():\n    import tasks\nlate()",
    ),
    "the program asks what is loaded": (
        {"einops.py": "", "jmp.py": ""},
        "import einops, jmp",
        "import sys, einops; print('=', 'jmp' in sys.modules)",
    ),
    "the project hides a library's dependency": (
        {"einops.py": "from helper import SEEN", "helper.py": "SEEN = 'installed'"},
        SHOW,
        {"main.py": SHOW, "helper.py": "SEEN = 'own'"},
    ),
    "the project hides a standard module": (
        {"einops.py": "import colorsys; SEEN = colorsys.ONE_THIRD"},
        SHOW,
        {"main.py": SHOW, "colorsys.py": ""},
    ),
    "the project supplies what a library did without": (
        {"einops.py": "try:\n    from extra import SEEN\nexcept ImportError:\n    SEEN = None"},
        SHOW,
        {"main.py": SHOW, "extra.py": "SEEN = 'own'"},
    ),
    "a dependency is stubbed": (
        {"einops.py": "from helper import SEEN", "helper.py": "SEEN = 'installed'"},
        SHOW,
        f"import sys, types; sys.modules['helper'] = types.SimpleNamespace(SEEN='stub'); {SHOW}",
    ),
    "one library is patched before the next": (
        {"jmp.py": "SEEN = 'plain'", "einops.py": "from jmp import SEEN"},
        f"import jmp; {SHOW}",
        f"import jmp; jmp.SEEN = 'patched'; {SHOW}",
    ),
    "warnings become errors": (
        {"einops.py": "import warnings; warnings.warn('old'); SEEN = 1"},
        SHOW,
        f"import warnings; warnings.simplefilter('error'); {SHOW}",
    ),
    "a library finds its settings in the working folder": (
        {"einops.py": "import os; SEEN = os.path.exists('einopsrc')"},
        SHOW,
        {"main.py": SHOW, "einopsrc": ""},
    ),
}


@pytest.mark.parametrize(("libraries", "before", "after"), EDITS.values(), ids=EDITS)
def test_an_edit(bench, libraries, before, after):
    bench.install(libraries)
    earlier = bench.warm_up(before)
    assert bench.is_warm(earlier)
    warm = [bench.verdict(bench.trace(after)) for _ in range(2)]
    assert warm == [bench.verdict(bench.cold(after))] * 2
    assert warm[0] != bench.verdict(earlier)


def test_a_program_that_cannot_be_served_stops_costing_a_second_trace(bench):
    libraries, before, after = EDITS["a dependency is stubbed"]
    bench.install(libraries)
    bench.warm_up(before)
    bench.warm_up(after)
    processes = psutil.Process().children()
    bench.warm_up(after)
    assert psutil.Process().children() == processes


CHANGES = {
    "a module is replaced": {"einops.py": "SEEN = 'new'"},
    "a package that was absent is installed": {"extra.py": "SEEN = 'new'"},
}


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_packages_that_change_on_disk_are_imported_again(bench, change):
    optional = "try:\n    from extra import SEEN\nexcept ImportError:\n    SEEN = 'old'"
    bench.install({"einops.py": optional})
    assert bench.is_warm(bench.warm_up(SHOW))
    bench.install(change)
    assert bench.verdict(bench.trace(SHOW)) == (["= new"], None)


UNSAFE = {
    "starts a thread": (
        "import threading, time; t = threading.Thread(target=time.sleep, args=[99], daemon=True)\n"
        "t.start()",
        "unsafe.t.is_alive()",
    ),
    "makes a folder": ("import tempfile; t = tempfile.mkdtemp()", "os.path.isdir(unsafe.t)"),
    "keeps a file open": ("t = open(__file__, 'rb', buffering=0)", "bool(unsafe.t.read())"),
}


@pytest.mark.parametrize(("library", "holds"), UNSAFE.values(), ids=UNSAFE)
def test_a_library_that_cannot_be_forked_is_imported_by_each_trace(bench, library, holds):
    bench.install({"unsafe.py": library, "einops.py": ""})
    last = bench.warm_up(f"import os, einops, unsafe; print('=', {holds})")
    assert bench.verdict(last) == (["= True"], None)
    assert last.outcome.output.count("loading") == 1


def test_the_projects_own_code_is_never_kept(bench, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", f"{bench.packages}:{bench.root}")
    bench.install({"einops.py": "from plug_in import SEEN"})
    bench.warm_up({"main.py": SHOW, "plug_in.py": "SEEN = 1"})
    assert bench.verdict(bench.trace({"plug_in.py": "SEEN = 2"})) == (["= 2"], None)


FLAGS = """
    import os
    {}
    import jax, numpy
    {}
    import optax
    print("=", jax.device_count(), jax.numpy.ones(()).dtype)
    print(numpy.random.rand())
"""


@pytest.mark.parametrize("python", ALL)
def test_what_a_script_sets_for_jax(bench, python):
    def trace(before="", after=""):
        return bench.trace(FLAGS.format(before, after), python=python)

    first, second = trace(), trace()
    assert bench.verdict(first) == bench.verdict(second) == (["= 1 float32"], None)
    assert first.outcome.output.split()[-1] != second.outcome.output.split()[-1]
    variables = "XLA_FLAGS='--xla_force_host_platform_device_count=4', JAX_ENABLE_X64='1'"
    assert bench.verdict(trace(f"os.environ.update({variables})"))[0] == ["= 4 float64"]
    assert bench.verdict(trace(after="jax.config.update('jax_enable_x64', True)"))[0] == [
        "= 1 float64"
    ]
    assert bench.verdict(trace())[0] == ["= 1 float32"]

    without_jax = bench.trace("for _ in range(99):\n    pass\nopen('absent')", python=python)
    assert without_jax.crash.classes[0] == "FileNotFoundError"
    assert not without_jax.imported_jax and not without_jax.graph.record.tracer_faults
