"""Token ids and chat prompts of tiny checkpoints, beside those of transformers."""

import json

import pytest
import tokenizers
import torch
import transformers
from tokenizers import models, normalizers, pre_tokenizers, processors, trainers

import heedful
from heedful.text.imported.tokens import import_tokenizer
from tests.conftest import json_lines, run
from tests.text.conftest import RHYME
from tests.text.test_imported import CHECKPOINTS, rewrite, tiny

TEXTS = [
    RHYME,
    " The  Cat\n",
    "Zoë cafe\u0301 狐 12345",
    "a<s>the </s> cat<new> [MASK] <mask> x",
    "",
]
NEW = {"content": "<new>", "lstrip": True, "normalized": False, "special": True}


def learned(kind):
    """As older converters saved them, with rules that transformers now replaces."""
    marks = ["<s>", "<pad>", "</s>", "<unk>", "<mask>", "<|endoftext|>"]
    if kind == "pieces":
        inner = tokenizers.Tokenizer(models.WordPiece(unk_token="[UNK]"))
        inner.normalizer = normalizers.BertNormalizer(lowercase=False)
        inner.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
        marks = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
        trainer = trainers.WordPieceTrainer(special_tokens=marks)
    elif kind == "unigrams":
        inner = tokenizers.Tokenizer(models.Unigram())
        inner.pre_tokenizer = pre_tokenizers.Metaspace()
        trainer = trainers.UnigramTrainer(special_tokens=marks, unk_token="<unk>")
    elif kind == "bytes":
        inner = tokenizers.Tokenizer(models.BPE())
        inner.normalizer, inner.pre_tokenizer = normalizers.NFC(), pre_tokenizers.ByteLevel()
        alphabet = pre_tokenizers.ByteLevel.alphabet()
        trainer = trainers.BpeTrainer(special_tokens=marks, initial_alphabet=alphabet)
    else:
        inner = tokenizers.Tokenizer(models.BPE(unk_token="<unk>"))
        steps = [normalizers.Prepend("▁"), normalizers.Replace(" ", "▁")]
        inner.normalizer = normalizers.Sequence(steps)
        inner.post_processor = processors.TemplateProcessing("<s> $A", None, [("<s>", 0)])
        trainer = trainers.BpeTrainer(special_tokens=marks + [f"<0x{n:02X}>" for n in range(256)])
    inner.train_from_iterator([*RHYME.split(), "The Cat"], trainer)
    return inner


def imported(folder, family, kind, settings, older=False, **files):
    inner = learned(kind)
    inner.model.save(str(folder)) if older else inner.save(str(folder / "tokenizer.json"))
    files |= {"config": {"model_type": family}, "tokenizer_config": settings}
    for name, fields in files.items():
        text = json.dumps(fields).replace('"NEXT":', f'"{inner.get_vocab_size()}":')
        (folder / f"{name}.json").write_text(text.replace('"NEXT"', str(inner.get_vocab_size())))
    return import_tokenizer(folder, files["config"], 1000)


LLAMA = {"tokenizer_class": "LlamaTokenizerFast"}


@pytest.mark.parametrize(
    ("family", "kind", "settings"),
    [
        ("llama", "sentences", {}),
        ("llama", "sentences", LLAMA),
        ("llama", "sentences", LLAMA | {"legacy": False}),
        ("llama", "sentences", LLAMA | {"legacy": True}),
        ("llama", "sentences", LLAMA | {"add_prefix_space": False}),
        ("llama", "sentences", LLAMA | {"add_bos_token": False, "add_eos_token": True}),
        ("llama", "sentences", LLAMA | {"split_special_tokens": True}),
        ("llama", "sentences", LLAMA | {"added_tokens_decoder": {"NEXT": NEW}}),
        ("llama", "bytes", LLAMA),
        ("llama", "bytes", {"tokenizer_class": "GPT2Tokenizer", "add_bos_token": True}),
        (
            "gpt2",
            "bytes",
            {"tokenizer_class": "PreTrainedTokenizerFast", "add_prefix_space": False},
        ),
        ("gpt2", "pieces", {"tokenizer_class": "BertTokenizer"}),
        ("bert", "unigrams", {"tokenizer_class": "XLMRobertaTokenizer"}),
    ],
)
def test_ids_equal_transformers(family, kind, settings, tmp_path):
    ours = imported(tmp_path, family, kind, settings)
    theirs = transformers.AutoTokenizer.from_pretrained(tmp_path)
    assert ours.encode(TEXTS) == theirs(TEXTS).input_ids


@pytest.mark.parametrize("older", [False, True])
@pytest.mark.parametrize(
    ("family", "kind", "settings", "files"),
    [
        ("gpt2", "bytes", {"add_bos_token": True, "add_prefix_space": True}, {}),
        ("gpt2", "bytes", {"pad_token": NEW | {"__type": "AddedToken"}}, {}),
        ("gpt2", "bytes", {"additional_special_tokens": ["<new>"]}, {}),
        ("gpt2", "bytes", {}, {"added_tokens": {"<new>": "NEXT"}}),
        ("gpt2", "bytes", {}, {"special_tokens_map": {"sep_token": "<new>"}}),
        ("roberta", "bytes", {}, {}),
        ("roberta", "bytes", {"tokenizer_class": "GPT2Tokenizer"}, {}),
        ("bert", "pieces", {}, {"added_tokens": {"<new>": "NEXT"}}),
        ("bert", "pieces", {"do_lower_case": False, "cls_token": "<new>"}, {}),
        ("distilbert", "pieces", {"strip_accents": False, "tokenize_chinese_chars": False}, {}),
    ],
)
def test_either_kind_of_files_gives_transformers_ids(
    family, kind, settings, files, older, tmp_path
):
    ours = imported(tmp_path, family, kind, settings, older, **files)
    theirs = transformers.AutoTokenizer.from_pretrained(tmp_path)
    assert ours.encode(TEXTS) == theirs(TEXTS).input_ids


@pytest.mark.parametrize("name", ["BertJapaneseTokenizer", "GPT2Tokenizer"])
def test_a_class_that_cannot_be_matched_is_refused(name, tmp_path):
    with pytest.raises(heedful.HeedfulError, match=name):
        imported(tmp_path, "bert", "pieces", {"tokenizer_class": name})


TEMPLATE = """{{ bos_token }}
{% for message in messages %}
    {% if message.role == 'system' or tools is not none %}{% break %}{% endif %}
[INST] {{ message['content'] | trim | tojson }} [/INST]
    {%- generation %}{{ strftime_now('%%') }}{% endgeneration %}
{% endfor %}
{% if add_generation_prompt %}BOT:{% endif %}"""


@pytest.fixture
def chat(tmp_path):
    tiny(tmp_path, *CHECKPOINTS[2])
    settings = {"bos_token": "<s>", "eos_token": "</s>", "chat_template": TEMPLATE}
    (tmp_path / "tokenizer_config.json").write_text(json.dumps(settings))
    return tmp_path


@pytest.mark.parametrize("place", ["settings", "list", "file"])
def test_an_answer_equals_transformers_and_survives_saving(chat, place):
    if place == "list":
        named = [{"name": "tools", "template": "no"}, {"name": "default", "template": TEMPLATE}]
        rewrite(chat / "tokenizer_config.json", chat_template=named)
    if place == "file":
        (chat / "chat_template.jinja").write_text("<s>{{ messages[0].content }}:\n")
    question, tokenizer = " é <b>? ", transformers.AutoTokenizer.from_pretrained(chat)
    messages = [{"role": "user", "content": question}]
    ids = tokenizer.apply_chat_template(messages, add_generation_prompt=True).input_ids
    theirs = transformers.AutoModelForCausalLM.from_pretrained(chat)
    said = theirs.generate(torch.tensor([ids]), max_new_tokens=8)[0, len(ids) :]
    heedful.load_model(chat).save_pretrained(chat / "ours")
    for ours in map(heedful.load_model, (chat, chat / "ours")):
        assert ours.prompt_ids(question).ids == ids
        assert heedful.generate(question, model=ours, max_tokens=8).text == tokenizer.decode(said)


def test_a_raw_or_marked_prompt_is_left_alone(chat):
    model = heedful.load_model(chat)
    for prompt, raw in [("a", True), ("[INST] a", False), ("<s>a", False), ("a BOT:", False)]:
        assert [model.prompt_ids(prompt, raw).ids] == model.tokenizer.encode([prompt])


def test_a_long_question_keeps_both_ends_of_the_template(chat):
    model = heedful.load_model(chat)
    ids, cut = model.prompt_ids(RHYME * 9)
    text = model.tokenizer.decode(ids)
    assert len(ids) == 64 and cut and text.startswith('\n[INST] "') and text.endswith("BOT:")


def test_a_cut_answer_is_said_to_be(chat, caplog):
    def answer(*flags):
        result = run("generate", "a", "--model", chat, "--max-tokens", 3, "--format=jsonl", *flags)
        return json_lines(result.stdout)[0]

    assert "unfinished" not in answer("--raw") and not caplog.text
    assert answer()["unfinished"] and "cut at 3 tokens" in caplog.text
    rewrite(chat / "generation_config.json", eos_token_id=list(range(300)))
    assert answer() == {"schema": 1, "type": "text", "text": ""}


@pytest.mark.parametrize(
    "template", ["{{ raise_exception('no') }}", "{% if %}", "{{ messages.append(1) }}"]
)
def test_a_template_that_fails_points_to_raw(chat, template):
    rewrite(chat / "tokenizer_config.json", chat_template=template)
    result = run("generate", "a", "--model", chat)
    assert result.exit_code == 2 and "--raw" in result.stderr
    assert run("generate", "a", "--model", chat, "--raw", "--max-tokens", 1).exit_code == 0
