"""transformers' tokenizer classes. Each takes a checkpoint's vocabulary, and has its own rules."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers

from heedful.files.errors import HeedfulError
from heedful.text.imported.options import unsupported

Settings = dict[str, Any]


class TokenizerClass(NamedTuple):
    build: Callable[[Path, Tokenizer | None, Settings], Tokenizer]
    usual: Settings
    has_own_marks: bool = False  # whatever tokenizer.json puts around a text

    def around(self, settings: Settings) -> list[list[str]]:
        """The roles of the marks before a text, and after it."""
        if self.has_own_marks:
            return [["cls_token"], ["sep_token"]]
        return [[role] * bool(settings.get(f"add_{role}")) for role in ("bos_token", "eos_token")]


def _as_saved(folder: Path, saved: Tokenizer | None, settings: Settings) -> Tokenizer:
    if saved is None:
        raise HeedfulError("it has no tokenizer.json")
    return saved


def _word_pieces(folder: Path, saved: Tokenizer | None, settings: Settings) -> Tokenizer:
    if saved is None and (folder / "vocab.txt").is_file():
        words = models.WordPiece.read_file(str(folder / "vocab.txt"))
    else:
        words = _as_saved(folder, saved, settings).get_vocab(with_added_tokens=False)
    unknown = settings["unk_token"]
    unknown = unknown["content"] if isinstance(unknown, dict) else unknown
    inner = Tokenizer(models.WordPiece(words, unk_token=unknown))
    inner.normalizer = normalizers.BertNormalizer(
        handle_chinese_chars=settings.get("tokenize_chinese_chars", True),
        strip_accents=settings.get("strip_accents"),
        lowercase=settings.get("do_lower_case", True),
    )
    inner.pre_tokenizer, inner.decoder = pre_tokenizers.BertPreTokenizer(), decoders.WordPiece()
    return inner


def _byte_pairs(folder: Path, saved: Tokenizer | None, settings: Settings) -> Tokenizer:
    if saved is None and (words := folder / "vocab.json").is_file():
        inner = Tokenizer(models.BPE.from_file(str(words), str(folder / "merges.txt")))
    else:
        inner = _merges_of(_as_saved(folder, saved, settings), byte_fallback=False)
    spaced = bool(settings.get("add_prefix_space"))
    inner.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=spaced)
    inner.decoder = decoders.ByteLevel()
    return inner


def _sentence_pieces(folder: Path, saved: Tokenizer | None, settings: Settings) -> Tokenizer:
    inner = _merges_of(_as_saved(folder, saved, settings), byte_fallback=True)
    spaced = settings.get("add_prefix_space") is not False
    scheme = "never" if not spaced else "always" if settings.get("legacy") else "first"
    inner.pre_tokenizer = pre_tokenizers.Metaspace(prepend_scheme=scheme, split=False)
    steps = [decoders.Replace("\u2581", " "), decoders.ByteFallback(), decoders.Fuse()]
    inner.decoder = decoders.Sequence([*steps, decoders.Strip(" ", left=int(spaced))])
    return inner


def _unigrams(folder: Path, saved: Tokenizer | None, settings: Settings) -> Tokenizer:
    inner = _as_saved(folder, saved, settings)
    tables = (one for one in _steps(inner.normalizer) if isinstance(one, normalizers.Precompiled))
    inner.normalizer = next(tables, None)
    scheme = "always" if settings.get("add_prefix_space", True) else "never"
    steps = [pre_tokenizers.WhitespaceSplit(), pre_tokenizers.Metaspace(prepend_scheme=scheme)]
    inner.pre_tokenizer = pre_tokenizers.Sequence(steps)
    return inner


def _merges_of(saved: Tokenizer, byte_fallback: bool) -> Tokenizer:
    model = saved.model
    model.byte_fallback, model.ignore_merges = byte_fallback, False
    model.dropout = model.unk_token = None
    inner = Tokenizer(model)
    inner.post_processor = saved.post_processor
    return inner


def _marks(**tokens: str) -> Settings:
    return {f"{role}_token": token for role, token in tokens.items()}


_BERT = _marks(unk="[UNK]", sep="[SEP]", pad="[PAD]", cls="[CLS]", mask="[MASK]")
_GPT2 = _marks(**dict.fromkeys(("bos", "eos", "unk"), "<|endoftext|>"))
_LLAMA = _marks(bos="<s>", eos="</s>", unk="<unk>")
_ROBERTA = _LLAMA | _marks(sep="</s>", pad="<pad>", cls="<s>", mask="<mask>")
_AS_SAVED = TokenizerClass(_as_saved, {})
# Each with the kind of vocabulary that it reads.
_CLASSES = {
    "BertTokenizer": ("WordPiece", TokenizerClass(_word_pieces, _BERT, True)),
    "GPT2Tokenizer": ("ByteLevel", TokenizerClass(_byte_pairs, _GPT2)),
    "RobertaTokenizer": ("ByteLevel", TokenizerClass(_byte_pairs, _ROBERTA, True)),
    "LlamaTokenizer": ("BPE", TokenizerClass(_sentence_pieces, _LLAMA)),
    "XLMRobertaTokenizer": ("Unigram", TokenizerClass(_unigrams, _ROBERTA, True)),
}
_CLASSES["DistilBertTokenizer"] = _CLASSES["ElectraTokenizer"] = _CLASSES["BertTokenizer"]
_OF_FAMILY = {"gpt2": "GPT2Tokenizer", "roberta": "RobertaTokenizer"}
_OF_FAMILY |= dict.fromkeys(("bert", "distilbert"), "BertTokenizer")


def class_of(settings: Settings, fields: Settings, saved: Tokenizer | None) -> TokenizerClass:
    named = settings.get("tokenizer_class") or fields.get("tokenizer_class")
    name = (named or _OF_FAMILY.get(fields["model_type"], "")).removesuffix("Fast")
    if name in ("", "PreTrainedTokenizer", "TokenizersBackend"):
        return _AS_SAVED
    if name not in _CLASSES:
        raise unsupported("tokenizer_class", named)
    wanted, kind = _CLASSES[name]
    found = wanted if saved is None else _vocabulary_of(saved)
    if found == wanted:
        return kind
    if not named or (name, found) == ("LlamaTokenizer", "ByteLevel"):
        return _AS_SAVED
    raise HeedfulError(f"its tokenizer_class, {named}, does not read a {found} tokenizer.json")


def _vocabulary_of(saved: Tokenizer) -> str:
    is_bytes = any(isinstance(one, pre_tokenizers.ByteLevel) for one in _steps(saved.pre_tokenizer))
    return "ByteLevel" if is_bytes else type(saved.model).__name__


def _steps(part: Any) -> list[object]:
    return list(part) if hasattr(part, "__getitem__") else [part]
