"""torchvision's data sets, and the transforms as far as they change an image's type."""

from __future__ import annotations

import functools
import importlib
import inspect
import re
import sys
from typing import Any

import numpy as np

from .. import bases
from ..ledger import ArrayType, ledger
from ..value import StandIn
from . import lacks, table
from .data_sets import DataSet
from .inert import Partial, inert, lenient, unchanged
from .tensors import TorchTensor
from .torch_data import Dataset

_KEEPS_TYPE = re.compile(
    r"Random(\w+Flip|Rotation|Affine|Perspective|Erasing|Grayscale|Apply|Solarize|Invert)"
    r"|Normalize|ColorJitter|GaussianBlur|\w+Augment\w*|AugMix|normalize|[hv]flip|adjust_\w+"
)
_STAND_IN = "_stand_in_images"


def picture(kind: ArrayType) -> Any:
    """An image of Pillow's, or without that its array."""
    array = ledger.array(kind)
    try:
        return importlib.import_module("PIL.Image").fromarray(array)
    except (ImportError, TypeError):
        return array


class Images(Dataset, Partial):
    """Labelled images. The second argument is `train` or `split`, unless it reads a folder."""

    _name = ""

    def __init__(self, root: Any = None, *args: Any, **options: Any) -> None:
        first = () if self._name == "ImageFolder" else ("train",)
        options = {**dict(zip((*first, "transform", "target_transform"), args)), **options}
        split = options.get("split", options.get("train", True))
        self._split = {
            True: "train",
            False: "test",
            "val": "validation",
            "valid": "validation",
        }.get(split, split)
        self._data_set = DataSet(self._name)
        self.root, self.train = root, self._split == "train"
        self.transform, self.target_transform = map(options.get, ("transform", "target_transform"))
        self._image = self._data_set.image_type(keeps_one_channel=False)
        if self._name in ("ImageFolder", "ImageNet"):  # which convert every file to RGB
            self._image = self._image._replace(shape=(*self._image.shape[:2], 3))
        self._rows = self._data_set.rows(self._split)

    def __len__(self) -> int:
        return self._rows

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, int) and index >= self._rows:
            raise IndexError(index)
        image = picture(self._image)
        label = 0 if self.target_transform is None else self.target_transform(0)
        return (image if self.transform is None else self.transform(image)), label

    @functools.cached_property
    def classes(self) -> list[str]:
        return [str(each) for each in range(self._data_set.classes())]

    @functools.cached_property
    def data(self) -> Any:
        shape = self._image.shape
        shape = (shape[2], *shape[:2]) if self._name in ("SVHN", "STL10") else shape
        return self._stored(ledger.array(ArrayType((self._rows, *shape), "uint8")))

    @functools.cached_property
    def targets(self) -> Any:
        labels = ledger.array(ArrayType((self._rows,), "int64"))
        return (
            labels.tolist() if self._name.startswith(("CIFAR", "Image")) else self._stored(labels)
        )

    def _stored(self, array: Any) -> Any:
        return array.view(TorchTensor) if "MNIST" in self._name else array

    labels = train_labels = test_labels = property(lambda self: self.targets)
    train_data = test_data = property(lambda self: self.data)


@functools.lru_cache(maxsize=None)
def _images(name: str) -> Any:
    return type(name, (Images,), {"_name": name})


def _height_and_width(image: Any) -> Any:
    if isinstance(image, np.ndarray):
        return image.shape[-2:] if isinstance(image, TorchTensor) else image.shape[:2]
    return image.size[::-1]


def _crop(image: Any, size: Any, *args: Any, **options: Any) -> Any:
    height, width = (size, size) if isinstance(size, int) else (size[0], size[-1])
    if type(image) is StandIn:
        facts = image._facts.after((height, width))
        facts.suggestion = ArrayType((height, width, ledger.size(3)), "uint8")
        return StandIn(facts, image._carrier)
    if isinstance(image, TorchTensor):
        return image.like(np.zeros((*image.shape[:-2], height, width), image.dtype))
    if isinstance(image, np.ndarray):
        return np.zeros((height, width, *image.shape[2:]), image.dtype)
    return image.crop((0, 0, width, height))


def _resize(image: Any, size: Any, *args: Any, **options: Any) -> Any:
    """One number is the shorter side."""
    if isinstance(size, int) and type(image) is not StandIn:
        sides = _height_and_width(image)
        size = [size * side // min(sides) for side in sides]
    return _crop(image, size)


def _pad(image: Any, padding: Any, *args: Any, **options: Any) -> Any:
    left, top, right, bottom = ([padding] * 4 if isinstance(padding, int) else [*padding] * 4)[:4]
    height, width = _height_and_width(image)
    return _crop(image, (height + top + bottom, width + left + right))


def _channels_first(image: Any) -> Any:
    if type(image) is StandIn:
        facts = image._facts
        if facts.suggestion is None:
            return StandIn(facts.after("channels first"))
        usual = ArrayType((3,), "uint8")
        channels = table.array_type(f"{facts.key}:channels", usual, bases.NOTHING).shape
        image = ledger.array(ArrayType((*facts.suggestion.shape[:2], *channels), "uint8"))
    if isinstance(image, TorchTensor):
        return image
    return np.atleast_3d(np.array(image)).transpose(2, 0, 1).view(TorchTensor)


def _to_tensor(image: Any) -> Any:
    tensor = _channels_first(image)
    return tensor / 255 if type(tensor) is StandIn or tensor.dtype == np.uint8 else tensor


def _grayscale(image: Any, num_output_channels: int = 1) -> Any:
    sides = _height_and_width(image)
    if isinstance(image, TorchTensor):
        return image.like(np.zeros((num_output_channels, *sides), image.dtype))
    return picture(ArrayType((*sides, 3)[: 2 + (num_output_channels > 1)], "uint8"))


def _to_picture(image: Any, mode: Any = None) -> Any:
    shape = (*image.shape[1:], image.shape[0]) if isinstance(image, TorchTensor) else image.shape
    return picture(ArrayType(shape[:2] if shape[2:] == (1,) else tuple(shape), "uint8"))


def _compose(image: Any, transforms: Any) -> Any:
    return functools.reduce(lambda image, transform: transform(image), transforms, image)


_TRANSFORMS: dict[str, Any] = {
    **dict.fromkeys(("CenterCrop", "RandomCrop", "RandomResizedCrop", "center_crop"), _crop),
    **dict.fromkeys(("Resize", "resize"), _resize),
    "ToTensor": _to_tensor,
    "to_tensor": _to_tensor,
    "PILToTensor": _channels_first,
    "ToImage": _channels_first,
    **dict.fromkeys(("ToDtype", "ConvertImageDtype"), lambda x, dtype, **options: x.astype(dtype)),
    **dict.fromkeys(("Pad", "pad"), _pad),
    "Grayscale": _grayscale,
    "ToPILImage": _to_picture,
    "Compose": _compose,
    "Lambda": lambda image, lambd: lambd(image),
}


class _Transform(Partial):
    _apply: Any

    def __init__(self, *args: Any, **options: Any) -> None:
        self._args, self._options = args, options
        if type(self).__name__ == "Compose":
            self.transforms = options.get("transforms", *args[:1])

    def __call__(self, image: Any) -> Any:
        return type(self)._apply(image, *self._args, **self._options)


@functools.lru_cache(maxsize=None)
def provide(name: str) -> Any:
    home, _, last = name.rpartition(".")
    if home.startswith("torchvision.datasets") and last[0].isupper():
        is_known = last == "ImageFolder" or "classes" in DataSet(last).entry
        return _images(last) if is_known else None
    function = unchanged if _KEEPS_TYPE.fullmatch(last) else _TRANSFORMS.get(last)
    if not home.startswith("torchvision.transforms") or function is None:
        return None
    function = lenient(name, function, takes_stand_ins=True)
    return type(last, (_Transform,), {"_apply": function}) if last[0].isupper() else function


def construct(package: str, original: Any, dataset: Any, /, *args: Any, **options: Any) -> None:
    """If the files of torchvision's own data set are absent, its images are made up."""
    try:
        original(dataset, *args, **options)
        return
    except Exception as error:
        if not lacks.is_lack(error, bool(re.search("not (found|present)", str(error)))):
            raise
    given = inspect.signature(original).bind(dataset, *args, **options).arguments
    given = {**given.pop("kwargs", {}), **given}
    kinds = [kind for kind in type(dataset).__mro__ if kind.__module__.startswith(package)]
    del given["self"]
    images = _images(kinds[0].__name__)(**given)
    members = {name: getattr(images, name) for name in ("root", "transform", "target_transform")}
    vars(dataset).update(members, transforms=None, **{_STAND_IN: images})
    if not kinds[0].__name__.startswith("Image"):
        convert = sys.modules["torch"].from_numpy if "MNIST" in kinds[0].__name__ else unchanged
        labels = convert(images.targets)
        vars(dataset).update(data=convert(images.data), targets=labels, labels=labels)
    else:
        vars(dataset).update(targets=images.targets, samples=inert("ImageFolder.samples"))
    if not hasattr(type(dataset), "classes"):
        dataset.classes = images.classes


def length(package: str, original: Any, dataset: Any) -> Any:
    images = vars(dataset).get(_STAND_IN)
    return original(dataset) if images is None else len(images)


def item(package: str, original: Any, dataset: Any, index: Any) -> Any:
    images = vars(dataset).get(_STAND_IN)
    if images is None:
        return original(dataset, index)
    images.transform, images.target_transform = dataset.transform, dataset.target_transform
    return images[index]
