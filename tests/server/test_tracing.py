"""When traces start and end. The scripts leave JAX out, which makes a trace quick."""

import sys

import psutil
import pytest
from lsprotocol import types

DECLARED = '[[tool.shapelint.entry]]\ncommand = "main.py"\n'
QUICK = "import numpy as np\n\nsizes = np.zeros((2, 3))\nimport absent_package\n"
ENDLESS = "import ctypes\nctypes.CDLL(None).prctl(15, b'endless')  # its name\nwhile True: pass\n"


def files(script):
    return {"pyproject.toml": DECLARED, "main.py": script}


async def traced_program(editor):
    """The server's descendants, once the program is among them. It comes last."""

    def running():
        found = editor.process.children(recursive=True)
        try:
            return any(each.name() == "endless" for each in found[-1:]) and found
        except psutil.Error:
            return None

    return await editor.until(running)


def is_gone(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


async def test_nothing_of_a_project_runs_until_the_user_asks(start):
    mark = "open(__file__ + '.ran', 'w')\n"
    posing = dict.fromkeys(("pickle.py", "msgspec.py", "shapelint.py", "sitecustomize.py"), mark)
    settings = {".vscode/settings.json": '{"shapelint.tracing": "on-save"}'}
    editor = await start(files(QUICK) | posing | settings)
    changed = types.DidChangeConfigurationParams({"shapelint": {"tracing": "on-save"}})
    editor.client.workspace_did_change_configuration(changed)
    await editor.open("main.py")
    await editor.save("main.py")
    assert list(await editor.lenses("main.py")) == ["Trace main.py"]
    assert await editor.actions("main.py", 0) == {}
    assert editor.progress == []
    assert editor.process.children() == []

    await editor.click("main.py", "Trace main.py")
    await editor.traced()
    assert list(editor.root.glob("*.ran")) == []
    assert not any("jaxlib" in each.path for each in editor.process.memory_maps())


async def test_on_save_does_not_mean_on_open_or_elsewhere(start, tmp_path):
    editor = await start(files(QUICK), {"tracing": "on-save"})
    (tmp_path / "pyproject.toml").write_text(DECLARED)
    (tmp_path / "main.py").write_text(QUICK)
    await editor.open("main.py")
    await editor.open("../main.py")
    await editor.save("../main.py")
    await editor.lenses("main.py")
    assert editor.progress == []

    await editor.save("main.py")
    assert await editor.traced() == "main.py: stopped early"
    await editor.click("main.py", "Stop tracing")
    await editor.save("main.py")
    assert list(await editor.lenses("main.py")) == ["Trace main.py"]
    assert len(editor.progress) == 1


@pytest.mark.parametrize("tracing", ["off", "always"])
async def test_off_or_a_bad_setting_refuses_to_trace(start, tracing):
    editor = await start(files(QUICK), {"tracing": tracing})
    assert any("'always'" in each for each in editor.messages) == (tracing == "always")
    await editor.open("main.py")
    assert await editor.lenses("main.py") == {}
    await editor.execute("shapelint.trace", editor.uri("main.py"))
    assert "tracing is off" in editor.messages[-1]
    assert editor.process.children() == []


async def test_a_stop_is_shown_in_an_editor_without_lenses_or_progress(start):
    editor = await start(files(QUICK), plain=True)
    await editor.open("main.py")
    assert await editor.actions("main.py", 0, only=["source"]) == {}
    command = (await editor.actions("main.py", 0))["Trace main.py"]
    await editor.execute(command.command, *command.arguments)
    [stop] = await editor.until(lambda: editor.shown("main.py"))
    assert stop.severity == types.DiagnosticSeverity.Information
    assert stop.range.start.line == 3
    assert "the trace of `main.py` stopped: the program reached no model" in stop.message
    assert "help: install what it needs" in stop.message
    assert (await editor.hover("main.py", "np.^zeros")).startswith("`f64[2,3]`")


async def test_the_next_save_cancels_a_trace_and_typing_does_not(start, net):
    editor = await start(files(ENDLESS) | {"net.py": net})
    await editor.open("main.py")
    await editor.click("main.py", "Trace main.py")
    first = await traced_program(editor)
    assert "Tracing main.py…" in await editor.lenses("main.py")
    assert await editor.open("net.py")
    await editor.type("main.py", QUICK)
    assert editor.progress == [["tracing main.py"]]

    await editor.save("main.py")
    assert await editor.traced() == "cancelled"
    assert await editor.traced(2) == "main.py: stopped early"
    await editor.until(lambda: is_gone(first[-1]))


async def test_the_server_outlives_a_cancelled_or_crashed_trace(start):
    editor = await start(files(ENDLESS))
    await editor.open("main.py")
    await editor.execute("shapelint.trace")
    running = await traced_program(editor)
    [token] = editor.client.progress_reports
    editor.client.window_work_done_progress_cancel(types.WorkDoneProgressCancelParams(token))
    assert await editor.traced() == "cancelled"
    await editor.until(lambda: is_gone(running[-1]))

    await editor.click("main.py", "Trace main.py")
    running = await traced_program(editor)
    [judge] = editor.process.children()
    judge.kill()
    assert await editor.traced(2) == "failed"
    assert "the tracing process ended" in editor.messages[-1]
    await editor.until(lambda: all(map(is_gone, running)))

    await editor.type("main.py", "import ctypes\nctypes.string_at(0)\n")
    await editor.save("main.py")
    assert await editor.traced(3) == "main.py: stopped early"
    assert "the interpreter ended with" in editor.shown("main.py")[0].message


async def test_saves_share_one_process_until_tracing_is_stopped(start):
    editor = await start(files(QUICK))
    await editor.open("main.py")
    await editor.click("main.py", "Trace main.py")
    await editor.traced()
    kept = editor.process.children(recursive=True)
    await editor.replace("main.py", "(2, 3)", "(4, 5)")
    await editor.save("main.py")
    await editor.traced(2)
    assert (await editor.hover("main.py", "np.^zeros")).startswith("`f64[4,5]`")
    assert editor.process.children(recursive=True) == kept
    await editor.execute("shapelint.stopTracing")
    await editor.until(lambda: all(map(is_gone, kept)))


async def test_a_killed_server_leaves_nothing_running(start):
    editor = await start(files(ENDLESS))
    await editor.open("main.py")
    await editor.click("main.py", "Trace main.py")
    running = await traced_program(editor)
    editor.process.kill()
    await editor.until(lambda: all(map(is_gone, running)))
    await editor.until(lambda: editor.client._server.returncode)


async def test_each_folder_has_its_interpreter(start, net, tmp_path):
    root = tmp_path.resolve() / "project"
    python = {str(root): sys.executable, str(root / "inner"): str(tmp_path / "gone/python")}
    inner = {f"inner/{name}": text for name, text in files(net).items()}
    editor = await start(files(QUICK) | inner, {"python": python})
    [found] = await editor.open("inner/main.py")
    assert found.code == "created-outside-compact"
    await editor.click("inner/main.py", "Trace main.py")
    assert await editor.traced() == "failed"
    assert "gone/python` does not exist" in editor.messages[-1]

    await editor.open("main.py")
    await editor.click("main.py", "Trace main.py")
    await editor.traced(2)
    assert sys.executable in editor.shown("main.py")[0].message


async def test_lenses_for_declared_models_and_annotated_functions(start, net):
    function = """
        from jaxtyping import Array, Float

        def double(x: Float[Array, "n"]) -> Float[Array, "n"]:
            return 2 * x
    """
    model = '[[tool.shapelint.entry]]\nmodel = "net:Net()"\ninputs = ["f32[{}]"]\n'
    declared = model.format("2,3") + model.format("4,3")
    editor = await start({"pyproject.toml": declared, "net.py": net, "maths.py": function})
    expected = {
        "net.py": {"Trace net:Net() f32[2,3]": 3, "Trace net:Net() f32[4,3]": 3},
        "maths.py": {"Trace maths:double": 2},
    }
    for name, lines in expected.items():
        await editor.open(name)
        lenses = await editor.lenses(name)
        assert {title: lens.range.start.line for title, lens in lenses.items()} == lines


async def test_nothing_to_trace_is_said(start, net):
    editor = await start({"net.py": net})
    await editor.execute("shapelint.trace")
    assert "open a Python file first" in editor.messages[-1]
    await editor.open("net.py")
    await editor.click("net.py", "Trace the project")
    assert await editor.traced() == "nothing to trace"
    assert "nothing to trace" in editor.messages[-1]


async def test_a_finding_shows_before_its_repairs_are_tried(start):
    """The repaired program never ends, so its experiment outlasts the first diagnostics."""
    script = (
        "import time\n\nimport numpy as np\n\ntime.sleep(3)\nrow = np.arange(6.0)\nrows = [row]\n"
        "batch = np.array([rows, rows])\nnp.concatenate([batch, np.ones((2, 4))], 1)\n" + ENDLESS
    )
    editor = await start(files(script))
    await editor.open("main.py")
    await editor.click("main.py", "Trace main.py")
    [early] = await editor.until(lambda: editor.shown("main.py"))
    assert early.code == "concat-rank"
    await traced_program(editor)
    assert await editor.traced() == "main.py: traced to a finding"
