"""transformers is the oracle: on tiny random checkpoints, and on real ones where available."""

import json
import subprocess
import sys
from functools import partial
from signal import SIGINT, raise_signal

import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file, save_model

import heedful
from heedful.api.models import located
from heedful.text.tokenizer import Tokenizer
from tests.conftest import run
from tests.text.conftest import RHYME, reviews, write

SIZES = {"hidden_size": 32, "num_attention_heads": 4, "num_hidden_layers": 2}
BERT = {**SIZES, "intermediate_size": 48, "max_position_embeddings": 64}
ROBERTA = {**BERT, "pad_token_id": 2}  # its usual one is our end mark
GPT2 = {"n_embd": 32, "n_head": 4, "n_layer": 2, "n_positions": 64}
DISTIL = {"dim": 32, "n_heads": 4, "n_layers": 2, "hidden_dim": 48}
LLAMA3 = {"rope_type": "llama3", "factor": 8.0, "low_freq_factor": 1.0, "high_freq_factor": 4.0}
LLAMA3 |= {"original_max_position_embeddings": 32, "rope_theta": 100.0}
LINEAR = {"rope_type": "linear", "factor": 3.0, "rope_theta": 500.0}
UNTIED = {"tie_word_embeddings": False}
CHECKPOINTS = [
    ("GPT2LMHeadModel", GPT2),
    ("GPT2LMHeadModel", {**GPT2, **UNTIED, "n_inner": 40, "activation_function": "relu"}),
    ("LlamaForCausalLM", {**BERT, "num_key_value_heads": 2}),
    ("LlamaForCausalLM", {**BERT, "head_dim": 16, "attention_bias": True, "mlp_bias": True}),
    ("LlamaForCausalLM", {**BERT, "rope_parameters": LLAMA3, "tie_word_embeddings": True}),
    ("LlamaForCausalLM", {**BERT, "rope_parameters": LINEAR, "rms_norm_eps": 0.1}),
    ("BertForMaskedLM", BERT),
    ("BertForMaskedLM", BERT | UNTIED),
    ("BertForSequenceClassification", {**BERT, "num_labels": 3}),
    ("RobertaForMaskedLM", ROBERTA),
    ("RobertaForSequenceClassification", ROBERTA),
    ("DistilBertForMaskedLM", DISTIL),
    ("DistilBertForSequenceClassification", DISTIL),
]


def tiny(folder, name="GPT2LMHeadModel", fields=GPT2, **saving):
    kind, is_decoder = getattr(transformers, name), name.startswith(("GPT2", "Llama"))
    tokenizer = Tokenizer.learn([RHYME] * 9, 300, sentences=not is_decoder, masked=True)
    marks = {"bos_token_id": 0, "eos_token_id": 1} if is_decoder else {}
    torch.manual_seed(0)
    model = kind(kind.config_class(vocab_size=len(tokenizer), **marks, **fields)).eval()
    for weight in model.parameters():  # or biases would be 0, and attention uniform
        weight.data += 0.2 * torch.randn_like(weight)
    model.save_pretrained(folder, **saving)
    tokenizer.inner.save(str(folder / "tokenizer.json"))
    return model


def rewrite(file, **change):
    file.write_text(json.dumps(json.loads(file.read_text()) | change))


@torch.no_grad()
def assert_same_logits(ours, theirs, texts):
    ids, visible = ours.padded(ours.tokenizer.encode(texts))
    wanted, network = theirs(ids, attention_mask=visible.long()).logits, ours.network
    if ours.model_type == "classifier":
        found = network.label_logits(ids, visible)
    else:
        is_decoder = ours.model_type == "generator"
        states = network.decode(ids) if is_decoder else network.encode(ids, visible)
        found, wanted = network.word_logits(states)[visible], wanted[visible]
    assert (found - wanted).abs().max() <= 1e-4 * wanted.abs().max()


@pytest.mark.parametrize(("name", "fields"), CHECKPOINTS)
def test_logits_equal_transformers_and_survive_saving(name, fields, tmp_path):
    theirs, texts = tiny(tmp_path, name, fields), [RHYME * 2, "a short one"]
    ours = heedful.load_model(tmp_path)
    assert_same_logits(ours, theirs, texts)
    ours.save_pretrained(tmp_path / "ours")
    assert_same_logits(heedful.load_model(tmp_path / "ours"), theirs, texts)


@pytest.mark.parametrize(("name", "fields"), [CHECKPOINTS[1], CHECKPOINTS[2]])
def test_greedy_text_equals_transformers_from_shards(name, fields, tmp_path):
    theirs = tiny(tmp_path, name, fields, max_shard_size="40KB")
    assert not (tmp_path / "model.safetensors").exists()
    ours = heedful.load_model(tmp_path)
    ids = torch.tensor(ours.tokenizer.encode(["the cat"]))
    said = theirs.generate(ids, max_new_tokens=30, do_sample=False)[0, ids.size(1) :]
    assert len(said) > 5
    wanted = ours.tokenizer.decode(said.tolist())
    assert heedful.generate("the cat", model=ours, max_tokens=30).text == wanted


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"model_type": "t5"}, "t5"),
        ({"architectures": ["GPT2ForTokenClassification"]}, "GPT2ForTokenClassification"),
        ({"scale_attn_by_inverse_layer_idx": True}, "scale_attn_by_inverse_layer_idx"),
        ({"activation_function": "mish"}, "mish"),
        ({"logit_cap": 30}, "logit_cap"),
        ({"quantization_config": {"bits": 4}}, "quantization_config"),
        ({"n_layer": 1}, "h.1."),
        ({"n_layer": 3}, "h.2."),
        ({"n_head": 5}, "5 heads"),
        ({"n_head": 4.0}, "n_head"),
        ({"layer_norm_epsilon": "small"}, "layer_norm_epsilon"),
        ({"tie_word_embeddings": "false"}, "tie_word_embeddings"),
    ],
)
def test_what_is_not_understood_is_named(change, named, tmp_path):
    tiny(tmp_path)
    rewrite(tmp_path / "config.json", **change)
    result = run("generate", "the", "--model", tmp_path)
    assert result.exit_code == 2
    assert named in result.stderr and str(tmp_path) in result.stderr


@pytest.mark.parametrize(("name", "fields"), [CHECKPOINTS[i] for i in (0, 4, 6, 9, 11)])
def test_every_key_written_out_and_a_tied_matrix_stored_once(name, fields, tmp_path):
    theirs = tiny(tmp_path, name, fields)
    theirs.config.to_json_file(tmp_path / "config.json", use_diff=False)
    save_model(theirs, tmp_path / "model.safetensors")  # it keeps the name that sorts first
    assert_same_logits(heedful.load_model(tmp_path), theirs, [RHYME])


@pytest.mark.parametrize(
    "change",
    [
        {"rope_scaling": {"type": "linear", "factor": 2.0}},  # and rope_parameters is ignored
        {"rope_parameters": None, "rope_scaling": None, "rope_theta": 50},
        {"rope_parameters": {k: v for k, v in LLAMA3.items() if not k.startswith("original")}},
    ],
)
def test_rotary_options_are_settled_as_transformers_does(change, tmp_path):
    tiny(tmp_path, *CHECKPOINTS[5])
    rewrite(tmp_path / "config.json", **change)
    theirs = transformers.LlamaForCausalLM.from_pretrained(tmp_path)
    assert_same_logits(heedful.load_model(tmp_path), theirs, [RHYME])


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"head_dim": 10**9}, "head_dim"),
        ({"max_position_embeddings": 0}, "two tokens|too short"),
        ({"rope_parameters": {"rope_type": "linear"}}, "factor"),
        ({"rope_parameters": {"rope_theta": 0}}, "rope_theta"),
    ],
)
def test_a_llama_that_could_not_run_is_refused(change, named, tmp_path):
    tiny(tmp_path, *CHECKPOINTS[2])
    rewrite(tmp_path / "config.json", **change)
    with pytest.raises(heedful.HeedfulError, match=named):
        heedful.load_model(tmp_path)


def test_robertas_vocabulary_may_be_left_to_its_default(tmp_path):
    tiny(tmp_path, "RobertaForMaskedLM", ROBERTA)
    config = transformers.RobertaConfig(**ROBERTA | {"hidden_size": 4})
    transformers.RobertaForMaskedLM(config).save_pretrained(tmp_path)
    rewrite(tmp_path / "config.json", vocab_size=None)
    assert heedful.load_model(tmp_path).network.config.vocabulary == config.vocab_size


def test_marks_come_from_the_generation_config_if_the_model_has_them(tmp_path, caplog):
    tiny(tmp_path)
    rewrite(tmp_path / "config.json", no_repeat_ngram_size=3)
    rewrite(tmp_path / "generation_config.json", bos_token_id=5, eos_token_id=[3, 50256, 4])
    marks = heedful.load_model(tmp_path).tokenizer.marks
    assert (marks.start, marks.ends) == (5, [3, 4]) and "no_repeat_ngram_size" in caplog.text
    rewrite(tmp_path / "generation_config.json", bos_token_id=50256)
    with pytest.raises(heedful.HeedfulError, match="needs a prompt"):
        heedful.generate("", model=tmp_path)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda fields: fields["post_processor"]["special_tokens"].clear(), "cannot be read"),
        (lambda fields: fields["model"]["vocab"].update({"~": 10**6}), "more tokens"),
    ],
    ids=["a panic in the library", "a gap in the ids"],
)
def test_a_tokenizer_that_would_fail_later_is_refused(damage, message, tmp_path):
    tiny(tmp_path, "BertForMaskedLM", BERT)
    damage(fields := json.loads((tmp_path / "tokenizer.json").read_text()))
    rewrite(tmp_path / "tokenizer.json", **fields)
    with pytest.raises(heedful.HeedfulError, match=message):
        heedful.load_model(tmp_path)


def test_the_older_tokenizer_files_are_read_and_checked(tmp_path):
    tiny(tmp_path)
    heedful.load_model(tmp_path).tokenizer.inner.model.save(str(tmp_path))
    (tmp_path / "tokenizer.json").unlink()
    text, theirs = f"Zoë: {RHYME}", transformers.AutoTokenizer.from_pretrained(tmp_path)
    assert (ids := ids_of(tmp_path, text)) == theirs(text).input_ids
    assert heedful.load_model(tmp_path).tokenizer.decode(ids) == text
    rewrite(tmp_path / "vocab.json", **{"~": 10**9})
    with pytest.raises(heedful.HeedfulError, match="more tokens"):
        heedful.load_model(tmp_path)


def test_an_unknown_kind_of_rotary_positions_is_named(tmp_path):
    rope = {"rope_type": "dynamic", "factor": 2.0, "rope_theta": 100.0}
    tiny(tmp_path, "LlamaForCausalLM", BERT | {"rope_parameters": rope})
    with pytest.raises(heedful.HeedfulError, match="dynamic"):
        heedful.load_model(tmp_path)


def test_pickles_and_rounded_weights_are_refused(tmp_path):
    tiny(tmp_path)
    weights = load_file(tmp_path / "model.safetensors")
    save_file({k: v.to(torch.int8) for k, v in weights.items()}, tmp_path / "model.safetensors")
    with pytest.raises(heedful.HeedfulError, match="int8"):
        heedful.load_model(tmp_path)
    (tmp_path / "model.safetensors").rename(tmp_path / "pytorch_model.bin")
    with pytest.raises(heedful.HeedfulError, match="pickled"):
        heedful.load_model(tmp_path)


def test_transformers_is_never_imported(tmp_path):
    tiny(tmp_path)
    code = (
        f"import heedful, sys; heedful.generate('a', model={str(tmp_path)!r}); print(*sys.modules)"
    )
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert "heedful.text.generator" in loaded.split() and "transformers" not in loaded.split()


@pytest.mark.parametrize("name", ["BertForMaskedLM", "BertModel", "BertForSequenceClassification"])
def test_an_encoder_is_fine_tuned_under_a_new_head(name, tmp_path):
    tiny(tmp_path / "base", name, BERT)
    data, out = write(tmp_path / "data.txt", map(" ".join, reviews(100))), tmp_path / "out"
    heedful.train("classify", data, out=out, start_from=tmp_path / "base", steps=3)
    base, tuned = heedful.load_model(tmp_path / "base"), heedful.load_model(out)
    assert torch.equal(base.network.tokens.weight, tuned.network.tokens.weight)
    assert next(heedful.classify("a fine film", model=tuned)).label in ("glad", "sad")


@pytest.mark.parametrize(("name", "fields"), [CHECKPOINTS[0], CHECKPOINTS[2]])
def test_a_decoder_is_fine_tuned(name, fields, tmp_path):
    tiny(tmp_path / "base", name, fields)
    data = write(tmp_path / "data.txt", [RHYME] * 100)
    (before,) = heedful.evaluate(data, model=tmp_path / "base")
    heedful.train("generate", data, out=tmp_path / "out", start_from=tmp_path / "base", steps=40)
    (after,) = heedful.evaluate(data, model=tmp_path / "out")
    assert after.figures["loss"] < before.figures["loss"] - 1


def test_fine_tuning_gpt2_resumes_exactly(tmp_path):
    tiny(tmp_path / "base")
    data = write(tmp_path / "data.txt", [RHYME] * 100)
    train = partial(heedful.train, "generate", data, start_from=tmp_path / "base", steps=5)
    train(out=tmp_path / "whole")
    with pytest.raises(KeyboardInterrupt):
        train(out=tmp_path / "cut", watch=lambda done, _: done == 0.4 and raise_signal(SIGINT))
    train(out=tmp_path / "cut", resume=True)
    assert len({(tmp_path / o / "model.safetensors").read_bytes() for o in ("whole", "cut")}) == 1


def test_the_tokenizers_settings_are_applied_and_decoding_advice_is_named(tmp_path, caplog):
    tiny(tmp_path)
    (tmp_path / "tokenizer_config.json").write_text('{"add_prefix_space": true}')
    (tmp_path / "generation_config.json").write_text('{"repetition_penalty": 1.2}')
    assert heedful.load_model(tmp_path).tokenizer.spell(ids_of(tmp_path, "cat")) == [" cat"]
    assert "repetition_penalty" in caplog.text


def ids_of(folder, text):
    return heedful.load_model(folder).tokenizer.encode([text])[0]


def real(name):
    try:
        return located(name)
    except heedful.HeedfulError as error:
        pytest.skip(f"an optional download: {error}")


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("openai-community/gpt2", "CausalLM"),
        ("HuggingFaceTB/SmolLM2-135M-Instruct", "CausalLM"),
        ("google-bert/bert-base-uncased", "MaskedLM"),
        ("distilbert/distilbert-base-uncased", "MaskedLM"),
        ("FacebookAI/roberta-base", "MaskedLM"),
        ("distilbert/distilbert-base-uncased-finetuned-sst-2-english", "SequenceClassification"),
    ],
)
def test_real_checkpoints(name, kind):
    folder, prompt = real(name), "Zoë's 12 foxes could not jump over the fence because"
    ours, tokenizer = heedful.load_model(name), transformers.AutoTokenizer.from_pretrained(folder)
    theirs = getattr(transformers, f"AutoModelFor{kind}").from_pretrained(folder, dtype="float32")
    ids = tokenizer(prompt, return_tensors="pt").input_ids
    assert ours.tokenizer.encode([prompt]) == ids.tolist()
    assert_same_logits(ours, theirs, [prompt, "Short."])
    if kind == "CausalLM":
        said = theirs.generate(ids, max_new_tokens=12, do_sample=False)[0, ids.size(1) :]
        continued = heedful.generate(prompt, model=ours, max_tokens=12, raw=True)
        assert continued.text == tokenizer.decode(said)
    if kind == "MaskedLM":
        (word,) = heedful.classify("The cat drank a bowl of [MASK].", model=ours, top=10)
        assert "water" in [word.label, *dict(word.others)]
