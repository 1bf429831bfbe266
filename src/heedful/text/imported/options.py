"""A checkpoint's config.json, read so that no option in it can go unnoticed."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from heedful.files.errors import HeedfulError

# These concern training, bookkeeping, decoding defaults or other heads, and change no logit.
_HARMLESS = {
    *("architectures", "model_type", "transformers_version", "transformers.js_config", "dtype"),
    *("torch_dtype", "initializer_range", "use_cache", "gradient_checkpointing", "return_dict"),
    *("output_past", "output_attentions", "output_hidden_states", "torchscript", "use_bfloat16"),
    *("bos_token_id", "eos_token_id", "eos_token_ids", "pad_token_id", "sep_token_id"),
    *("id2label", "label2id", "num_labels", "finetuning_task", "task_specific_params", "prefix"),
    *("tokenizer_class", "pretraining_tp", "is_llama_config", "n_ctx", "n_special", "layerdrop"),
    *("predict_special_tokens", "reorder_and_upcast_attn", "directionality", "tie_weights_"),
    *("chunk_size_feed_forward", "do_sample", "max_length", "min_length", "num_beams", "top_k"),
    *("top_p", "temperature", "length_penalty", "repetition_penalty", "num_return_sequences"),
    *("max_sequence_length", "unsloth_version", "unsloth_fixed"),
}
_HARMLESS_STARTS, _HARMLESS_ENDS = (
    ("_", "summary_", "pooler_"),
    ("dropout", "pdrop", "dropout_prob"),
)
_ACTIVATIONS = {
    **{name: name for name in ("relu", "gelu", "silu")},
    **dict.fromkeys(("gelu_new", "gelu_pytorch_tanh"), "gelu_tanh"),
    "swish": "silu",
}


class Options:
    def __init__(self, fields: Mapping[str, Any]) -> None:
        self.fields, self._read = fields, set[str]()

    def get(self, name: str, default: Any = None) -> Any:
        self._read.add(name)
        return default if self.fields.get(name) is None else self.fields[name]

    def activation(self, name: str, default: str) -> Any:
        if (found := self.get(name, default)) not in _ACTIVATIONS:
            raise unsupported(name, found)
        return _ACTIVATIONS[found]

    def require(self, **values: Any) -> None:
        """Each of these must be absent, or have this value."""
        for name, value in values.items():
            if (found := self.get(name, value)) != value:
                raise unsupported(name, found)

    def refuse_the_rest(self) -> None:
        for name in sorted(self.fields.keys() - self._read - _HARMLESS):
            if not (name.startswith(_HARMLESS_STARTS) or name.endswith(_HARMLESS_ENDS)):
                raise unsupported(name, self.fields[name])


def unsupported(name: str, value: Any) -> HeedfulError:
    return HeedfulError(f"the option {name} = {value!r:.80} is not supported")
