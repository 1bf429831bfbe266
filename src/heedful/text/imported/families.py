"""For each family of checkpoints: its options as our config, and its weights under our names."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from heedful.nn.config import TransformerConfig
from heedful.nn.positions import rotary_frequencies
from heedful.text.imported.options import HubConfig, unsupported
from heedful.text.imported.weights import Weights
from heedful.text.network import TextConfig

_PROJECTIONS = ("attention.query", "attention.key", "attention.value", "attention.output")
_NORMS = ("around_attention.norm", "around_feed_forward.norm")
_LAYER = (*_PROJECTIONS, *_NORMS, "feed_forward.expand", "feed_forward.contract")
_WIDEST_HEAD = 4096  # its frequencies are computed before any weight can contradict it


def gpt2(options: HubConfig, weights: Weights, kind: str) -> TextConfig:
    options.require(scale_attn_weights=True, scale_attn_by_inverse_layer_idx=False)
    width = options.get("n_embd", 768)
    core = TransformerConfig(
        width=width,
        heads=options.get("n_head", 12),
        hidden=options.get("n_inner", 4 * width),
        encoder_layers=0,
        decoder_layers=options.get("n_layer", 12),
        dropout=options.get("resid_pdrop", 0.1),
        activation=options.activation("activation_function", "gelu_new"),
        placement="pre",
        epsilon=options.get("layer_norm_epsilon", 1e-5),
    )
    tied = options.get("tie_word_embeddings", True)
    weights.share("wte", "lm_head", tied)
    weights.take("tokens", "wte")
    weights.ours["positions.table"] = weights.pop("wpe.weight")
    weights.take("decoder.norm", "ln_f")
    for index in range(core.decoder_layers):
        ours, theirs = f"decoder.layers.{index}.", f"h.{index}."
        weights.discard(theirs + "attn.bias", theirs + "attn.masked_bias")  # the causal mask
        for part in ("weight", "bias"):
            thirds = weights.pop(f"{theirs}attn.c_attn.{part}").chunk(3, -1)
            for name, third in zip(_PROJECTIONS, thirds, strict=False):
                weights.ours[f"{ours}{name}.{part}"] = third.contiguous().t()
        names = ("attn.c_proj", "ln_1", "ln_2", "mlp.c_fc", "mlp.c_proj")
        for our_name, name in zip(_LAYER[3:], names, strict=True):
            weights.take(ours + our_name, theirs + name, transposed=True)
    return TextConfig(
        core=core,
        vocabulary=options.get("vocab_size", 50257),
        context=options.get("n_positions", 1024),
        positions="learned",
        scaled=False,
        tied=weights.output("lm_head", tied),
    )


def llama(options: HubConfig, weights: Weights, kind: str) -> TextConfig:
    options.require(rope_interleaved=False, partial_rotary_factor=1, sliding_window=None)
    width, heads = options.get("hidden_size", 4096), options.get("num_attention_heads", 32)
    head_width = options.get("head_dim", width // max(1, heads))
    if head_width % 2 or not 0 < head_width <= _WIDEST_HEAD:
        raise unsupported("head_dim", head_width)
    context = options.get("max_position_embeddings", 2048)
    core = TransformerConfig(
        width=width,
        heads=heads,
        hidden=options.get("intermediate_size", 11008),
        encoder_layers=0,
        decoder_layers=options.get("num_hidden_layers", 32),
        dropout=0.0,
        activation=options.activation("hidden_act", "silu"),
        placement="pre",
        norm="rms",
        epsilon=options.get("rms_norm_eps", 1e-6),
        attention_bias=options.get("attention_bias", False),
        feed_forward_bias=options.get("mlp_bias", False),
        gated=True,
        key_heads=options.get("num_key_value_heads", heads),
        head_width=head_width,
        rotary=_llama_frequencies(options, head_width, context),
    )
    tied = options.get("tie_word_embeddings", False)
    weights.share("embed_tokens", "lm_head", tied)
    weights.take("tokens", "embed_tokens")
    weights.take("decoder.norm", "norm")
    names = (
        *(f"self_attn.{letter}_proj" for letter in "qkvo"),
        *("input_layernorm", "post_attention_layernorm"),
        *("mlp.up_proj", "mlp.down_proj", "mlp.gate_proj"),
    )
    for index in range(core.decoder_layers):
        weights.discard(f"layers.{index}.self_attn.rotary_emb.inv_freq")
        for ours, theirs in zip((*_LAYER, "feed_forward.gate"), names, strict=True):
            weights.take(f"decoder.layers.{index}.{ours}", f"layers.{index}.{theirs}")
    return TextConfig(
        core=core,
        vocabulary=options.get("vocab_size", 32000),
        context=context,
        positions="none",
        scaled=False,
        tied=weights.output("lm_head", tied),
    )


def _llama_frequencies(options: HubConfig, head_width: int, context: int) -> tuple[float, ...]:
    newer, older = options.get("rope_parameters", {}), options.get("rope_scaling", {})
    rope = HubConfig(older or newer)  # as transformers does: the two are never merged
    rope.require(partial_rotary_factor=1)
    base = rope.positive("rope_theta", options.positive("rope_theta", 1e4))
    plain = rotary_frequencies(head_width, base)
    kind = rope.get("rope_type", rope.get("type", "default"))
    if kind == "default":
        kept = [1.0] * len(plain)
    elif kind == "linear":
        kept = [0.0] * len(plain)
    elif kind == "llama3":  # fast waves are kept, slow ones stretched, and the others mixed
        low, high = rope.positive("low_freq_factor"), rope.positive("high_freq_factor")
        trained = rope.positive("original_max_position_embeddings", context)
        turns = (trained * f / math.tau for f in plain)
        kept = [min(1, max(0, (count - low) / (high - low))) for count in turns]
    else:
        raise unsupported("rope_type", kind)
    factor = rope.positive("factor", 1 if kind == "default" else None)
    rope.refuse_the_rest()
    return tuple(f * (share + (1 - share) / factor) for f, share in zip(plain, kept, strict=True))


def bert(options: HubConfig, weights: Weights, kind: str) -> TextConfig:
    config = _bert_body(options, weights, first_position=0)
    if kind == "classifier":
        return _with_labels(config, options, weights, "tanh", "pooler.dense", "classifier")
    weights.discard("pooler.dense", "cls.seq_relationship")
    head = ("transform.dense", "transform.LayerNorm", "decoder")
    return _with_words(config, options, weights, kind, "cls.predictions.", *head)


def roberta(options: HubConfig, weights: Weights, kind: str) -> TextConfig:
    tied = options.get("tie_word_embeddings", True)
    weights.share("embeddings.word_embeddings", "lm_head.decoder", tied)
    config = _bert_body(options, weights, first_position=options.get("pad_token_id", 1) + 1)
    config = replace(config, vocabulary=options.get("vocab_size", 50265))
    weights.discard("pooler.dense")
    if kind == "classifier":
        head = ("classifier.dense", "classifier.out_proj")
        return _with_labels(config, options, weights, "tanh", *head)
    if config.core.activation != "gelu":  # its head would still use GELU
        raise unsupported("hidden_act", config.core.activation)
    return _with_words(config, options, weights, kind, "lm_head.", "dense", "layer_norm", "decoder")


def distilbert(options: HubConfig, weights: Weights, kind: str) -> TextConfig:
    options.get("sinusoidal_pos_embds")  # the table is stored either way
    core = TransformerConfig(
        width=options.get("dim", 768),
        heads=options.get("n_heads", 12),
        hidden=options.get("hidden_dim", 3072),
        encoder_layers=options.get("n_layers", 6),
        decoder_layers=0,
        dropout=options.get("dropout", 0.1),
        activation=options.activation("activation", "gelu"),
        epsilon=1e-12,
    )
    options.require(hidden_act=core.activation)
    names = (
        *(f"attention.{part}_lin" for part in ("q", "k", "v", "out")),
        *("sa_layer_norm", "output_layer_norm", "ffn.lin1", "ffn.lin2"),
    )
    config = _encoder(core, options, weights, "layer", names)
    if kind == "classifier":
        return _with_labels(config, options, weights, "relu", "pre_classifier", "classifier")
    head = ("transform", "layer_norm", "projector")
    return _with_words(config, options, weights, kind, "vocab_", *head)


def _bert_body(options: HubConfig, weights: Weights, first_position: int) -> TextConfig:
    options.require(position_embedding_type="absolute", is_decoder=False)
    options.get("type_vocab_size")
    core = TransformerConfig(
        width=options.get("hidden_size", 768),
        heads=options.get("num_attention_heads", 12),
        hidden=options.get("intermediate_size", 3072),
        encoder_layers=options.get("num_hidden_layers", 12),
        decoder_layers=0,
        dropout=options.get("hidden_dropout_prob", 0.1),
        activation=options.activation("hidden_act", "gelu"),
        epsilon=options.get("layer_norm_eps", 1e-12),
    )
    names = (
        *(f"attention.self.{part}" for part in ("query", "key", "value")),
        *("attention.output.dense", "attention.output.LayerNorm", "output.LayerNorm"),
        *("intermediate.dense", "output.dense"),
    )
    config = _encoder(core, options, weights, "encoder.layer", names)
    # A single text is all of segment 0, so that embedding joins every position's.
    segment = weights.pop("embeddings.token_type_embeddings.weight")[0]
    weights.ours["positions.table"] = weights.ours["positions.table"][first_position:] + segment
    return replace(config, context=config.context - first_position)


def _encoder(
    core: TransformerConfig,
    options: HubConfig,
    weights: Weights,
    layers: str,
    names: tuple[str, ...],
) -> TextConfig:
    weights.discard("embeddings.position_ids", "embeddings.token_type_ids")
    weights.take("tokens", "embeddings.word_embeddings")
    weights.take("embedding_norm", "embeddings.LayerNorm")
    weights.ours["positions.table"] = weights.pop("embeddings.position_embeddings.weight")
    for index in range(core.encoder_layers):
        for ours, theirs in zip(_LAYER, names, strict=True):
            weights.take(f"encoder.layers.{index}.{ours}", f"{layers}.{index}.{theirs}")
    options.get("tie_word_embeddings")
    return TextConfig(
        core=core,
        vocabulary=options.get("vocab_size", 30522),
        context=options.get("max_position_embeddings", 512),
        positions="learned",
        scaled=False,
        embedding_norm=True,
    )


def _with_words(
    config: TextConfig, options: HubConfig, weights: Weights, kind: str, prefix: str, *names: str
) -> TextConfig:
    if kind == "encoder":
        return config
    dense, norm, output = (prefix + name for name in names)
    weights.take("before_words.0", dense)
    weights.take("before_words.2", norm)
    # Tied, this bias has two names and either may be stored. Untied, the second is the one in use.
    biases = [weights.pop(name) for name in (prefix + "bias", output + ".bias") if name in weights]
    weights.ours["word_bias"] = biases[-1] if biases else weights.pop(output + ".bias")
    tied = weights.output(output, options.get("tie_word_embeddings", True))
    return replace(config, masked_head=True, tied=tied)


def _with_labels(
    config: TextConfig, options: HubConfig, weights: Weights, pooling: Any, dense: str, output: str
) -> TextConfig:
    options.require(problem_type="single_label_classification")
    weights.take("pooler.0", dense)
    weights.take("classes", output)
    if (count := len(weights.ours["classes.weight"])) < 2:
        raise unsupported("num_labels", count)
    names = options.get("id2label", {})
    labels = tuple(str(names.get(str(index), f"LABEL_{index}")) for index in range(count))
    return replace(config, labels=labels, pooling=pooling)


FAMILIES: dict[str, Callable[[HubConfig, Weights, str], TextConfig]] = {
    family.__name__: family for family in (gpt2, llama, bert, roberta, distilbert)
}
