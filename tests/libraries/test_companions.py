"""Loggers, plots and loaders do not end a dry trace. Each is the real library, if installed."""

import importlib.util
import textwrap

import pytest

from shapelint.engine.trace_attempts import TraceRunner
from shapelint.engine.trace_findings import judge
from shapelint.errors import UserError
from shapelint.registry import load_rules
from shapelint.results import Chosen, Entry, TraceSettings
from shapelint.worker import Tier, best_tier
from tracing import PATIENT

PROGRAM = """
import jax, jax.numpy as jnp, numpy as np
step = jax.jit(lambda x: jnp.tanh(x @ jnp.ones((8, 64))).mean())
def example(index):
    return np.ones(8, np.float32)
if __name__ == "__main__":
    loss = step(np.ones((4, 8), np.float32))
{}
    step(np.ones((4, 9), np.float32))
"""
LOGGERS = {
    "wandb": """
        import wandb
        wandb.login()
        run = wandb.init(project="tests", mode="online", config={"rate": 0.1})
        wandb.log({"loss": loss, "weights": wandb.Histogram(np.ones(4))}, step=1)
        run.summary["best"] = float(loss)
        wandb.finish()
    """,
    "tensorboardX": """
        with __import__("tensorboardX").SummaryWriter("runs") as writer:
            writer.add_scalar("loss", float(loss), 1)
            writer.add_histogram("weights", np.asarray(jnp.ones((300, 300)) * loss), 1)
    """,
    "tensorboard": """
        from tensorboard.summary import Writer
        writer = Writer("runs")
        writer.add_scalar("loss", float(loss), 1)
        writer.close()
    """,
    "matplotlib": """
        import matplotlib, matplotlib.pyplot as plt
        matplotlib.use("TkAgg")
        plt.switch_backend("QtAgg")
        plt.imshow(jnp.ones((300, 300)) * loss)
        plt.savefig("weights.png")
        plt.pause(600)
        plt.show()
    """,
}
LOADERS = {
    "multiprocessing": """
        import multiprocessing
        with multiprocessing.get_context(METHOD).Pool(2) as pool:
            for batch in pool.imap(example, range(4)):
                step(batch[None])
    """,
    "torch": """
        from torch.utils.data import DataLoader
        data = [example(index) for index in range(10)]
        options = {"num_workers": 2, "multiprocessing_context": METHOD}
        for batch in DataLoader(data, 4, **options):
            step(batch.numpy())
    """,
}


@pytest.fixture
def reaches_the_fault(project, monkeypatch):
    def check(package, source, tier):
        if importlib.util.find_spec(package) is None:
            pytest.skip(f"needs {package}")
        monkeypatch.setenv("SHAPELINT_GUARD", tier)
        try:
            best_tier()
        except UserError as error:
            pytest.skip(str(error))
        root = project(
            {"main.py": PROGRAM.format(textwrap.indent(textwrap.dedent(source), "    "))}
        )
        entry = Entry(root=str(root), cwd=str(root), command=("main.py",), chosen=Chosen.NAMED)
        attempt = TraceRunner(entry, TraceSettings(timeout=PATIENT), None).dry()
        result = judge(entry, attempt, list(load_rules().values()))
        assert [finding.rule for finding in result.findings] == ["matmul-size"], result.stop
        assert [path.name for path in root.iterdir()] == ["main.py"]

    return check


@pytest.mark.parametrize("tier", list(Tier))
@pytest.mark.parametrize("package", LOGGERS)
def test_logger(reaches_the_fault, package, tier):
    reaches_the_fault(package, LOGGERS[package], tier)


@pytest.mark.parametrize(
    ("method", "tier"),
    [*(("fork", tier) for tier in Tier), ("spawn", Tier.NAMESPACES), ("spawn", Tier.LANDLOCK)],
)
@pytest.mark.parametrize("package", LOADERS)
def test_loader_with_worker_processes(reaches_the_fault, package, method, tier):
    reaches_the_fault(package, LOADERS[package].replace("METHOD", repr(method)), tier)
