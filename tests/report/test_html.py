import random
import sys
from html.parser import HTMLParser
from urllib.parse import unquote
from xml.etree.ElementTree import TreeBuilder

import pytest

from shapelint.cli import main
from shapelint.findings import Finding, Fix, Label, Span
from shapelint.report import html
from shapelint.report.html.nesting import nest, runs
from shapelint.report.summary import coverage, outcome
from shapelint.report.view import View
from shapelint.results import Chosen, Entry, EntryResult, Layer, Report, Status, Stop


class Parser(HTMLParser):
    def __init__(self):
        super().__init__()
        self.tree = TreeBuilder()

    def handle_starttag(self, tag, attrs):
        self.tree.start(tag, {key: value or "" for key, value in attrs})
        if tag == "meta":
            self.tree.end(tag)

    def handle_endtag(self, tag):
        assert self.tree.end(tag).tag == tag

    def handle_data(self, data):
        self.tree.data(data)


def parse(text):
    parser = Parser()
    parser.feed(text.strip())
    return parser.tree.close()


def select(element, kind):
    return [each for each in element.iter() if kind in each.get("class", "").split()]


def text_of(element):
    return "".join(element.itertext())


def texts(element, kind):
    return [text_of(each).strip() for each in select(element, kind)]


def steps(element):
    return [text_of(step.find("p")) for step in select(element, "step")]


def layer(path, class_name="Dense", output="f32[4]", span=None, parameters=None):
    return Layer(
        path=tuple(filter(None, path.split("/"))),
        class_name=class_name,
        inputs=("f32[4]",),
        outputs=(output,),
        parameters=parameters or {},
        parameter_count=10,
        parameter_bytes=40,
        span=span,
    )


def traced(*layers, name="main.py", status=Status.FINISHED, stop=None):
    entry = Entry(root="/", cwd="/", chosen=Chosen.NAMED, command=(name,))
    return (EntryResult(entry=entry, status=status, layers=layers, stop=stop),)


@pytest.fixture
def page(root):
    return lambda **fields: parse(html.render(Report(**fields), View(root)))


@pytest.fixture
def at(label):
    """A label in a file of its own, named for its text."""
    return lambda text: label(f"{text}.py", f"    x = {text}(y)\n", f"{text}(y)", text)


@pytest.fixture
def shapelint(root, capsys):
    def run(*arguments):
        with pytest.raises(SystemExit) as exited:
            main(arguments)
        return exited.value.code, *capsys.readouterr()

    return run


def test_two_sides_join_at_the_symptom(page, at):
    a, b, c, other, end = map(at, ["a", "b", "c", "other", "end"])
    finding = Finding("m", end, (c, other), flow=(a, b, c, end), side_starts=(2,))
    drawn = page(findings=(finding,))
    assert [steps(side) for side in select(drawn, "side")] == [["a", "b"], ["c"], ["other"]]
    for kind, expected in (("likeliest", "c"), ("related", "other"), ("symptom", "end")):
        assert [steps(each) for each in select(drawn, kind)] == [[expected]]
    assert texts(drawn, "line")[0] == "1x = a(y)"
    assert text_of(drawn.find(".//mark")) == "a(y)"


def test_a_shared_origin_is_drawn_once(page, at):
    a, b, pool, end = map(at, ["a", "b", "pool", "end"])
    drawn = page(findings=(Finding("m", end, flow=(a, b, a, b, pool, end), side_starts=(2,)),))
    assert steps(*select(drawn, "trunk")) == ["a", "b"]
    assert [steps(side) for side in select(drawn, "side")[1:]] == [[], ["pool"]]


def test_a_line_in_a_loop_is_the_cause_only_once(page, at):
    first = at("pool")
    second = Label(first.span, "again")
    drawn = page(findings=(Finding("m", at("end"), (second,), flow=(first, second, at("end"))),))
    assert (steps(drawn), steps(*select(drawn, "likeliest"))) == (
        ["pool", "again", "end"],
        ["again"],
    )


def test_a_long_path_folds_but_never_over_a_cause(page, at):
    flow = tuple(at(f"s{number}") for number in range(20))
    drawn = page(findings=(Finding("m", flow[-1], (flow[8],), flow=flow),))
    folded = {text for more in select(drawn, "more") for text in steps(more)}
    assert steps(drawn) == [each.text for each in flow]
    assert [text for text in steps(drawn) if text not in folded] == [
        f"s{number}" for number in (0, 7, 8, 9, 18, 19)
    ]


def test_without_a_path_nothing_is_called_cause_or_symptom(page, at):
    drawn = page(findings=(Finding("m", at("fault"), (at("crash"),)),))
    assert [each.text for each in drawn.iter("b")] == ["see also"]


def test_long_and_vanished_source(page, label):
    long = label("a.py", f"{'a' * 5000}MARK{'b' * 5000}\n", "MARK")
    tall = label("b.py", "f(\n" + "1,\n" * 50 + ")\n", "f(\n" + "1,\n" * 50 + ")")
    gone = Label(Span("/no/such.py", 1, 1, 1, 2), "still said")
    drawn = page(findings=(Finding("m", long, (tall, gone)),))
    shown = text_of(*select(drawn, "graph"))
    assert len(shown) < 500
    assert all(part in shown for part in ("aMARKb", "to line 52", "still said"))


def test_models_nest_apart_and_levels_may_have_no_layer():
    def outline(nodes):
        return [(node.name, outline(node.children)) for node in nodes]

    haiku = map(layer, ["mlp", "mlp/~/linear", "head/out"])
    assert outline(nest([*haiku])) == [("mlp", [("~/linear", [])]), ("head/out", [])]
    two = map(layer, ["", "a", "a/b", "", "a"])
    assert outline(nest([*two])) == [("", [("a", [("b", [])])]), ("", [("a", [])])]


def test_repeats_fold_around_the_block_that_differs(page):
    layers = [layer("", "Transformer")]
    for number in range(32):
        inner = layer(f"Block_{number}/up", output="f32[9]" if number == 20 else "f32[4]")
        layers += [layer(f"Block_{number}", "Block"), inner]
    drawn = page(entries=traced(*layers))
    assert [text_of(each.find("summary")) for each in select(drawn, "rounds")] == [
        "20 times Block_0 … Block_19, 200 parameters in all",
        "11 times Block_21 … Block_31, 110 parameters in all",
    ]
    assert texts(drawn, "name")[1::2] == ["Block_0 Block", "Block_20 Block", "Block_21 Block"]


def test_a_sequence_of_layers_folds_as_one(page):
    kinds = ["Norm", "Attention", "Norm", "Dense"] * 32
    drawn = page(entries=traced(*(layer(f"{kind}_{n}", kind) for n, kind in enumerate(kinds))))
    assert len(select(drawn, "name")) == 4
    assert texts(drawn, "rounds")[0].startswith("32 times Norm_0 … Dense_127")


def test_folding_loses_no_layer_and_hides_no_difference():
    rng = random.Random(0)
    for _ in range(200):
        kinds = [kind for _ in range(4) for kind in rng.choices("ABC", k=3) * rng.randint(0, 4)]
        nodes = nest([layer(f"x{number}", kind) for number, kind in enumerate(kinds)])
        found = list(runs(nodes))
        assert [node for rounds in found for each in rounds for node in each] == nodes
        for rounds in found:
            assert len({tuple(node.layer.class_name for node in each) for each in rounds}) == 1


def test_a_large_model_opens_only_down_to_its_findings(page, at):
    layers = [layer("")]
    for number in range(40):
        span = at("né w").span if number == 7 else None
        layers += [layer(f"b{number}", f"B{number}"), layer(f"b{number}/x", span=span)]
    drawn = page(findings=(Finding("m", at("né w"), rule="sample"),), entries=traced(*layers))
    [tree] = select(drawn, "layers")
    opened = [each[0].get("title") for each in tree.iter("details") if "open" in each.attrib]
    assert opened == ["/", "/b7"]
    [link] = tree.iter("a")
    assert unquote(link.get("href")) == "#" + select(drawn, "finding")[0].get("id")


@pytest.mark.parametrize(
    "fields",
    [{}, {"tracing": False}, {"entries": traced(status=Status.STOPPED, stop=Stop("why", "how"))}],
)
def test_nothing_traced_is_no_pass(page, root, fields):
    drawn, report = page(**fields), Report(**fields)
    assert texts(drawn, "partial") == [outcome(report)]
    listed = [text_of(item) for item in select(drawn, "covered")[0]]
    assert listed == [*coverage(report, View(root)), outcome(report)]


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        *((text, text) for text in ("::error::x", "100%0A", "<script>", "[red]x", "&lt;<!--")),
        ("\"' onclick=x <img src=x>", "\"' onclick=x <img src=x>"),
        ("a\nb", "a\\nb"),
        ("\x1b[2J\u202e", "\\x1b[2J\\u202e"),
    ],
)
def test_users_text_stays_text(page, label, text, shown):
    def draw(text):
        line = text.replace("\n", "\\n")
        place = label(f"{text}.py", f"x = {line} + {line}", f"x = {line}", f"`{text}`")
        fix = Fix(line, (), safe=True)
        finding = Finding(text, place, (place,), flow=(place, place), fix=fix, rule="sample")
        layers = [layer(f"{text}_{n}", text, text, place.span, {text: text}) for n in range(3)]
        return page(findings=(finding,), entries=traced(*layers, name=text), unreached=(place,))

    drawn, harmless = draw(text), draw("HARMLESS")
    for element, twin in zip(drawn.iter(), harmless.iter(), strict=True):
        assert (element.tag, element.keys()) == (twin.tag, twin.keys())
    assert text_of(drawn) == text_of(harmless).replace("HARMLESS", shown)


def test_the_page_fetches_nothing(page, at):
    drawn = page(findings=(Finding("m", at("a")),), entries=traced(layer("a", span=at("a").span)))
    style = drawn.find(".//style").text
    assert "prefers-color-scheme: dark" in style
    assert not any(word in style for word in ("url(", "@import"))
    for element in drawn.iter():
        assert element.tag != "script"
        assert element.get("src", element.get("href", "#")).startswith("#")


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        (["--html", "main.py"], "is source code"),
        (["--html", "missing/page.html"], "folder is missing"),
        (["--html", "page.html", "--output", "./page.html"], "the same file"),
        (["--html", "old.json", "--baseline", "old.json"], "overwrite the baseline"),
    ],
)
def test_a_bad_target_is_refused_and_nothing_is_lost(shapelint, project, options, complaint):
    root = project({"main.py": "x = 1\n"})
    shapelint("--no-trace", "--no-cache", "--format", "json", "--output", "old.json")
    before = {path: path.read_bytes() for path in root.iterdir()}
    status, _, errors = shapelint("check", *options)
    assert (status, complaint in errors) == (2, True), errors
    assert {path: path.read_bytes() for path in root.iterdir()} == before


MODEL = """
    import flax.linen as nn
    import jax
    import jax.numpy as jnp

    class Net(nn.Module):
        @nn.compact
        def __call__(self, x):
            for _ in range(32):
                x = nn.Dense(8)(x)
            return x

    if __name__ == "__main__":
        x = jnp.ones((2, 8))
        y, _ = Net().init_with_output(jax.random.key(0), x)
        other = jnp.ones((3, 8))
        jnp.concatenate([y, other], axis=1)
"""


@pytest.mark.parametrize(
    "command", [["check"], ["run", "main.py"], ["trace", "main.py:Net()", "f32[2,8]"]], ids=str
)
def test_each_command_draws_a_real_model(project, capfd, monkeypatch, command):
    root = project({"main.py": MODEL})
    name, *rest = command
    options = ["--html", "page.html", "--python", sys.executable, "--timeout", "600"]
    monkeypatch.chdir(root)
    with pytest.raises(SystemExit) as exited:
        main([name, *options, *rest])
    assert exited.value.code == (name != "trace")
    assert "traced 1 of 1 entry" in "".join(capfd.readouterr())
    drawn = parse((root / "page.html").read_text(encoding="utf-8"))
    assert texts(drawn, "name") == ["Net", "Dense_0 Dense"]
    assert texts(drawn, "rounds")[0].startswith("32 times")
    if name != "trace":
        sides = {text_of(side.find(".//mark")) for side in select(drawn, "side")}
        assert sides >= {"jnp.ones((2, 8))", "jnp.ones((3, 8))"}
