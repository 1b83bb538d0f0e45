"""Tokenizers: those of transformers, tokenizers, tiktoken and sentencepiece."""

from __future__ import annotations

import re
from types import SimpleNamespace
from typing import Any

import numpy as np

from .. import bases
from ..as_array import lead_of
from ..derived import cast
from ..ledger import ledger
from ..value import StandIn
from . import lacks, table
from .inert import Partial, inert
from .tensors import TorchTensor

_OPENS = re.compile(
    r"transformers\.(\w+\.)*\w*Tokenizer(Fast)?\.from_pretrained|tiktoken\.(get_encoding|encoding_for_model)"
    r"|tokenizers\.Tokenizer\.from_(pretrained|file)|sentencepiece\.SentencePieceProcessor"
)
_TOKENS = 1024  # in a vocabulary
_LENGTH = 64  # of a text that is itself a stand-in
_LETTERS = 4  # in a token


class _Encoding(dict):  # type: ignore[type-arg]
    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(f"a stand-in has no attribute `{name}`")
        return self[name]

    data = property(dict)


class _Count(int):
    """An attribute in one library, and a method in another."""

    def __call__(self, *args: Any, **options: Any) -> int:
        return int(self)


class Tokenizer(Partial):
    """Every text becomes zeros: as many as the program asks for, or else a guessed number."""

    pad_token = eos_token = bos_token = unk_token = mask_token = "stand-in"
    pad_token_id = eos_token_id = bos_token_id = unk_token_id = mask_token_id = eot_token = 0
    pad_id = eos_id = bos_id = unk_id = token_to_id = piece_to_id = _Count(0)

    def __init__(self, name: Any = "tokenizer", *args: Any, **options: Any) -> None:
        self.name_or_path = str(
            options.get("model_file", options.get("pretrained_model_name_or_path", name))
        )
        self._longest = options.get("model_max_length")

    @property
    def vocab_size(self) -> int:
        entry = table.look_up("tokenizers", self.name_or_path.rpartition("/")[2])
        basis = bases.TABLE if entry else bases.NOTHING
        return _Count(
            table.count(f"{self.name_or_path}:tokens", entry.get("tokens", _TOKENS), basis)
        )

    n_vocab = get_vocab_size = get_piece_size = GetPieceSize = vocab_size

    @property
    def model_max_length(self) -> int:
        return self._longest or table.count(f"{self.name_or_path}:longest", 1024, bases.NOTHING)

    @model_max_length.setter
    def model_max_length(self, length: int) -> None:
        self._longest = length

    def __len__(self) -> int:
        return int(self.vocab_size)

    def _length(self, text: Any, options: dict[str, Any]) -> int:
        padding = options.get("padding")
        if padding == "max_length":
            return int(options.get("max_length") or self.model_max_length)
        key = f"{self.name_or_path}:length"
        usual = len(text) // _LETTERS + 1 if isinstance(text, str) else _LENGTH
        length = table.count(key, usual, bases.NOTHING)
        if options.get("truncation", "max_length" in options):
            length = min(length, options.get("max_length") or self.model_max_length)
        multiple = (padding and options.get("pad_to_multiple_of")) or 1
        return int(-(-length // multiple) * multiple)

    def __call__(self, text: Any = None, *args: Any, **options: Any) -> Any:
        text = options.get("text_target") if text is None else text
        rows = (
            lead_of(text)
            if type(text) is StandIn
            else ()
            if isinstance(text, str)
            else (len(text),)
        )
        if type(text) is StandIn and not rows and not ledger.making_row:
            return inert("tokenizer")(text)  # one text or many
        one = (
            text
            if type(text) is StandIn or not rows
            else max(text, key=lambda each: len(str(each)))
        )
        kind = options.get("return_tensors")
        shape = (*(rows or (1,) * bool(kind)), self._length(one, options))
        arrays = {
            "input_ids": np.zeros(shape, np.int64),
            "attention_mask": np.ones(shape, np.int64),
        }
        is_bert = re.search(r"(^|/)bert-", self.name_or_path)
        if options.get("return_token_type_ids", is_bert):
            arrays["token_type_ids"] = np.zeros(shape, np.int64)
        if options.get("return_special_tokens_mask"):
            arrays["special_tokens_mask"] = np.zeros(shape, np.int64)
        if options.get("return_attention_mask") is False:
            del arrays["attention_mask"]
        return _Encoding({key: _as(kind, array) for key, array in arrays.items()})

    batch_encode_plus = encode_plus = __call__

    def encode(self, text: Any, *args: Any, **options: Any) -> Any:
        if type(text) is StandIn and not ledger.making_row:
            tokens = cast(text, "int32")  # of a whole file, perhaps
            tokens._facts.names.insert(0, "tokens")
            return tokens
        return self(text, **options)["input_ids"]

    encode_ordinary = encode_batch = encode_ordinary_batch = encode
    encode_as_ids = EncodeAsIds = Encode = encode

    def decode(self, *args: Any, **options: Any) -> str:
        return "stand-in"

    def batch_decode(self, sequences: Any, *args: Any, **options: Any) -> list[str]:
        return ["stand-in"] * len(sequences)


class _FastTokenizer(Tokenizer):
    """That of `tokenizers`, whose encodings are objects."""

    _fixed = 0

    def enable_padding(self, *args: Any, length: Any = None, **options: Any) -> None:
        self._fixed = length

    def encode(self, text: Any, *args: Any, **options: Any) -> Any:
        fixed = {"padding": "max_length", "max_length": self._fixed} if self._fixed else {}
        ids = super().encode(text, **fixed)
        return SimpleNamespace(ids=ids, attention_mask=ids, type_ids=ids, tokens=ids)

    def encode_batch(self, text: Any, *args: Any, **options: Any) -> Any:
        return [self.encode(each) for each in text]


def _as(kind: Any, array: Any) -> Any:
    ledger.note_use()
    if not kind:
        return array.tolist()
    ledger.placeholders.mark(array)
    return array.view(TorchTensor) if kind == "pt" else array


def provide(name: str) -> Any:
    if not _OPENS.fullmatch(name):
        return None
    return _FastTokenizer if name.startswith("tokenizers") else Tokenizer


def from_files(package: str, original: Any, /, *args: Any, **options: Any) -> Any:
    """The library's own tokenizer, unless its files are absent."""
    try:
        return original(*args, **options)
    except Exception as error:
        if not lacks.is_lack(error, lacks.is_of_the_hub(error)):
            raise
    return Tokenizer(*(each for each in args if not isinstance(each, type)), **options)
