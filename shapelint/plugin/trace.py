"""What a check of a trace looks at: the graph, its crashes, and the stories of axes and numbers."""

from shapelint.graph.axes.axis_names import show_type
from shapelint.graph.axes.dimension import Dimension, Role, reshape_groups
from shapelint.graph.axes.layouts import Layouts, broadcasts_to, layouts_of
from shapelint.graph.axes.slices import Stop, slice_array
from shapelint.graph.axes.story import Effect, Step, Story
from shapelint.graph.axes.walk import Axis, history, inputs_of
from shapelint.graph.core.crash import Crash, CrashFrame
from shapelint.graph.core.device import Machine, Mapped, Mesh, Split, machine_of, sizes_in
from shapelint.graph.core.equations import Primitive, primitives_of
from shapelint.graph.core.frames import Frame
from shapelint.graph.core.graph import Graph
from shapelint.graph.core.nodes import (
    ArrayType,
    Body,
    Call,
    Loss,
    Operation,
    Parameter,
    Shape,
    Site,
    Value,
    show_path,
    show_shape,
)
from shapelint.graph.core.stand_ins import removed_names_of
from shapelint.graph.step.training import Training, is_float, training_of
from shapelint.graph.variables.names import names_of
from shapelint.graph.variables.numbers import Clue, numbers_of
from shapelint.graph.variables.origins import Link, Origin, operands_at, origins_at
from shapelint.source.python_ast import parse_ast

__all__ = [
    "ArrayType",
    "Axis",
    "Body",
    "Call",
    "Clue",
    "Crash",
    "CrashFrame",
    "Dimension",
    "Effect",
    "Frame",
    "Graph",
    "Layouts",
    "Link",
    "Loss",
    "Machine",
    "Mapped",
    "Mesh",
    "Operation",
    "Origin",
    "Parameter",
    "Primitive",
    "Role",
    "Shape",
    "Site",
    "Split",
    "Step",
    "Stop",
    "Story",
    "Training",
    "Value",
    "broadcasts_to",
    "history",
    "inputs_of",
    "is_float",
    "layouts_of",
    "machine_of",
    "names_of",
    "numbers_of",
    "operands_at",
    "origins_at",
    "parse_ast",
    "primitives_of",
    "removed_names_of",
    "reshape_groups",
    "show_path",
    "show_shape",
    "show_type",
    "sizes_in",
    "slice_array",
    "training_of",
]
