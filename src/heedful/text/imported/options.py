"""A checkpoint's config.json, read so that no option in it can go unnoticed."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from heedful.files.errors import HeedfulError

# With the values that leave greedy text alone.
DECODING_ADVICE = {
    "repetition_penalty": 1,
    **dict.fromkeys(("no_repeat_ngram_size", "min_length", "min_new_tokens"), 0),
    **dict.fromkeys(("bad_words_ids", "suppress_tokens", "begin_suppress_tokens")),
    **dict.fromkeys(("forced_bos_token_id", "forced_eos_token_id", "sequence_bias")),
}
# These concern training, bookkeeping, decoding defaults or other heads, and change no logit.
_HARMLESS = {
    *("architectures", "model_type", "transformers_version", "transformers.js_config", "dtype"),
    *("torch_dtype", "initializer_range", "use_cache", "gradient_checkpointing", "return_dict"),
    *("output_past", "output_attentions", "output_hidden_states", "torchscript", "use_bfloat16"),
    *("bos_token_id", "eos_token_id", "eos_token_ids", "pad_token_id", "sep_token_id"),
    *("id2label", "label2id", "num_labels", "finetuning_task", "task_specific_params", "prefix"),
    *("tokenizer_class", "pretraining_tp", "is_llama_config", "n_ctx", "n_special", "layerdrop"),
    *("predict_special_tokens", "reorder_and_upcast_attn", "directionality", "tie_weights_"),
    *("chunk_size_feed_forward", "do_sample", "max_length", "num_beams", "top_k"),
    *("top_p", "temperature", "length_penalty", "num_return_sequences"),
    *("max_sequence_length", "unsloth_version", "unsloth_fixed", "early_stopping"),
    *DECODING_ADVICE,
}
_HARMLESS_STARTS = ("_", "summary_", "pooler_")
_HARMLESS_ENDS = ("dropout", "pdrop", "dropout_prob")
_ACTIVATIONS = {
    **{name: name for name in ("relu", "gelu", "silu")},
    **dict.fromkeys(("gelu_new", "gelu_pytorch_tanh"), "gelu_tanh"),
    "swish": "silu",
}


class HubConfig:
    def __init__(self, fields: Mapping[str, Any]) -> None:
        self.fields, self._read = fields, set[str]()

    def get(self, name: str, default: Any = None) -> Any:
        """A value of the same kind as the default, if there is one."""
        self._read.add(name)
        if (found := self.fields.get(name)) is None:
            return default
        if default is not None and not _is_like(found, default):
            raise unsupported(name, found)
        return found

    def positive(self, name: str, default: float | None = None) -> float:
        """Without a default, it must be given."""
        found = self.get(name, default and float(default))
        if not _is_like(found, 0.0) or not found:
            raise unsupported(name, found)
        return found

    def activation(self, name: str, default: str) -> Any:
        if (found := self.get(name, default)) not in _ACTIVATIONS:
            raise unsupported(name, found)
        return _ACTIVATIONS[found]

    def require(self, **values: Any) -> None:
        """Each of these must be absent, or have this value."""
        for name, value in values.items():
            if (found := self.get(name)) not in (None, value):
                raise unsupported(name, found)

    def refuse_the_rest(self) -> None:
        for name in sorted(self.fields.keys() - self._read - _HARMLESS):
            is_harmless = name.startswith(_HARMLESS_STARTS) or name.endswith(_HARMLESS_ENDS)
            if not is_harmless and self.fields[name] is not None:
                raise unsupported(name, self.fields[name])


def _is_like(value: Any, default: Any) -> bool:
    if isinstance(default, float):
        return type(value) in (int, float) and 0 <= value < 1e30
    return type(value) is type(default) and (type(value) is not int or 0 <= value < 1 << 31)


def unsupported(name: str, value: Any) -> HeedfulError:
    return HeedfulError(f"the option {name} = {value!r:.80} is not supported")
