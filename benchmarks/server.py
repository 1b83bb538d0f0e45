"""How soon diagnostics follow an edit to a 1,000-line model file, against libcst's parse of it.

    python benchmarks/server.py [FILE]

FILE is edited in the place of the generated model, which is dense code without comments. Each edit
makes a text that the server has not seen, moves every class and function, and is followed by the
requests that an editor makes.
"""

import asyncio
import re
import statistics
import sys
import tempfile
import time
import timeit
from pathlib import Path

import libcst
import psutil
from lsprotocol import types
from pygls.lsp.client import LanguageClient

EDITS = 100
PARSES = 15
TARGET = 2  # parses, at the 95th percentile
TYPING_SECONDS = 0.1  # between the keys of a fast typist
BLOCK = """

class Block{n}(nn.Module):
    width: int = 32
    heads: int = 4

    @nn.compact
    def __call__(self, x, train: bool = False):
        batch, length, _ = x.shape
        y = nn.LayerNorm(name="norm")(x)
        qkv = nn.Dense(3 * self.width, use_bias=False, name="qkv")(y)
        q, k, v = jnp.split(qkv.reshape(batch, length, self.heads, -1), 3, axis=-1)
        scores = jnp.einsum("bqhd,bkhd->bhqk", q, k) / jnp.sqrt(q.shape[-1])
        weights = nn.Dropout(0.1, deterministic=not train)(nn.softmax(scores))
        y = jnp.einsum("bhqk,bkhd->bqhd", weights, v).reshape(batch, length, -1)
        x = x + nn.Dense(self.width, name="out")(y)
        gain = self.param("gain", nn.initializers.ones, (self.width,))
        y = nn.gelu(nn.Dense(4 * self.width)(nn.LayerNorm()(x)))
        y = jnp.concatenate([y, x], axis=-1)
        return x + gain * nn.Dense(self.width)(y)
"""
BLOCKS = 50
MODEL = "import flax.linen as nn\nimport jax.numpy as jnp\n" + "".join(
    BLOCK.format(n=n) for n in range(BLOCKS)
)
TRAIN = f"""import jax
import model

if __name__ == "__main__":
    for n in range({BLOCKS}):
        getattr(model, f"Block{{n}}")().init(jax.random.key(0), jax.numpy.ones((2, 8, 32)))
"""
FAULT = """
import flax.linen

class Faulty(flax.linen.Module):
    def __call__(self, x):
        return flax.linen.Dense(3)(x)  # {typed}
"""


class Editor(LanguageClient):
    def __init__(self, file):
        super().__init__("benchmark", "1")
        self.uri, self.text = file.as_uri(), file.read_text()
        self.sent = []  # when each version was sent
        self.answered = []  # when diagnostics for it, or for a later one, came
        self.traces_ended = 0
        self.after_trace = lambda: None
        self.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)(lambda params: self.note(params))
        self.feature(types.WINDOW_LOG_MESSAGE)(lambda params: self.note_log(params))

    def note(self, params):
        if params.uri == self.uri and any(each.code for each in params.diagnostics):
            self.answered += [time.perf_counter()] * (params.version + 1 - len(self.answered))

    def note_log(self, params):
        if "Traced to its end" in params.message:
            self.traces_ended += 1
            self.after_trace()

    def send(self):
        version = len(self.sent)
        at = re.search(r"\n\n(?=class |def |@)|\Z", self.text).start()
        text = self.text[:at] + FAULT.format(typed="x" * version) + self.text[at:]
        self.sent.append(time.perf_counter())
        if version == 0:
            item = types.TextDocumentItem(self.uri, "python", 0, text)
            self.text_document_did_open(types.DidOpenTextDocumentParams(item))
        else:
            document = types.VersionedTextDocumentIdentifier(version, self.uri)
            changes = [types.TextDocumentContentChangeWholeDocument(text)]
            self.text_document_did_change(types.DidChangeTextDocumentParams(document, changes))
        screen = types.Range(types.Position(0, 0), types.Position(60, 0))
        self.text_document_inlay_hint(
            types.InlayHintParams(types.TextDocumentIdentifier(self.uri), screen)
        )

    async def caught_up(self):
        await until(lambda: len(self.answered) == len(self.sent))

    def waits(self, count):
        return [b - a for a, b in zip(self.sent[-count:], self.answered[-count:], strict=True)]


async def until(condition):
    async with asyncio.timeout(600):
        while not condition():
            await asyncio.sleep(0.01)


def cpu_seconds(process):
    return sum(process.cpu_times()[:2])


def parse_seconds(text):
    """The median wall time of a bare parse, while neither the server nor a trace works."""
    return statistics.median(
        timeit.repeat(lambda: libcst.parse_module(text), number=1, repeat=PARSES)
    )


def show(what, seconds, parse):
    p95 = statistics.quantiles(seconds, n=20)[-1]
    verdict = "ok" if p95 <= TARGET * parse else "MISSED"
    print(
        f"{what}: median {statistics.median(seconds):.3f} s, 95th percentile "
        f"{p95:.3f} / {parse:.3f} s of a parse = {p95 / parse:.2f}, at most {TARGET}: {verdict}"
    )


async def measure(editor, server, state, parse):
    spent = []
    for _ in range(EDITS):
        start = cpu_seconds(server)
        editor.send()
        await editor.caught_up()
        spent.append(cpu_seconds(server) - start)
    show(f"{state}, single edits, server CPU", spent, parse)
    show(f"{state}, single edits", editor.waits(EDITS), parse)
    for _ in range(EDITS):
        editor.send()
        await asyncio.sleep(TYPING_SECONDS)
    await editor.caught_up()
    show(f"{state}, {1 / TYPING_SECONDS:.0f} keys a second", editor.waits(EDITS), parse)


async def main(root):
    (root / "model.py").write_text(MODEL)
    (root / "train.py").write_text(TRAIN)
    (root / "pyproject.toml").write_text("[tool.shapelint]\ntimeout = 600\n")
    editor = Editor(Path(sys.argv[1]).resolve() if sys.argv[1:] else root / "model.py")
    await editor.start_io(str(Path(sys.executable).with_name("shapelint")), "server")
    [server] = psutil.Process().children()
    await editor.initialize_async(
        types.InitializeParams(
            types.ClientCapabilities(), initialization_options={"python": sys.executable}
        )
    )
    script = types.TextDocumentItem((root / "train.py").as_uri(), "python", 0, TRAIN)
    editor.text_document_did_open(types.DidOpenTextDocumentParams(script))
    editor.send()
    await editor.caught_up()
    lines = editor.text.count("\n")
    print(f"{lines} lines; first diagnostics after {cpu_seconds(server):.2f} CPU seconds")

    def trace():
        editor.workspace_execute_command(
            types.ExecuteCommandParams("shapelint.trace", [script.uri])
        )

    parse = parse_seconds(editor.text)
    await measure(editor, server, "idle", parse)
    editor.after_trace = trace  # so one always runs
    trace()
    await until(lambda: editor.traces_ended)  # so that there are hints to move
    await measure(editor, server, "tracing", parse)
    editor.after_trace = lambda: None
    memory, load = server.memory_info().rss >> 20, psutil.getloadavg()[0]
    print(f"server memory {memory} MiB; load average {load:.1f} on {psutil.cpu_count()} cores")
    await editor.shutdown_async(None)
    editor.exit(None)
    await editor.stop()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(main(Path(folder).resolve()))
