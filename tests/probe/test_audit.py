import io

import pytest
import torch

import heedful
from heedful.nn.attention import recorded_attention
from heedful.probe.maps import attention_maps
from tests.binary.conftest import build  # noqa: F401 (a fixture)
from tests.conftest import SAMPLES, json_lines, run
from tests.formats.test_formats import FIRST
from tests.text.conftest import RHYME
from tests.text.test_imported import BERT, CHECKPOINTS, tiny


@pytest.mark.parametrize("checkpoint", [CHECKPOINTS[n] for n in (0, 2, 3, 6)])
def test_ceilings_hold_and_are_reached_in_the_real_module(checkpoint, tmp_path):
    tiny(tmp_path, *checkpoint)
    model = heedful.load_model(tmp_path)
    heads = list(heedful.audit(RHYME.strip(), model=model))
    (maps,) = attention_maps(model, ids := model.tokenizer.encode([RHYME.strip()])[0], None, 128)
    assert [(one.layer, one.head) for one in heads] == [(n // 4, n % 4) for n in range(8)]
    for one in heads:
        low, high = torch.tensor([(c.low, c.high) for c in one.ceilings]).T
        assert (torch.tensor(maps.weights[one.layer, one.head, -1]) <= high).all()
        assert (high - low).max() <= 0.02

    # Climb by autograd through the real norm and attention, with only the keys held still.
    network, head = model.network, heads[1]
    is_decoder = model.model_type == "generator"
    layer = (network.decoder if is_decoder else network.encoder).layers[0]
    norm, attention = (
        layer.around_attention.norm if is_decoder else network.embedding_norm,
        layer.attention,
    )
    x = network.embed(torch.tensor([ids])).detach()
    keys = attention.project(norm(x) if is_decoder else x)[0].detach()
    keys = keys.repeat_interleave(attention.heads // attention.key_heads, 1)[0, 1]
    free = torch.randn(len(ids), 1, 32, requires_grad=True)
    optimizer = torch.optim.Adam([free], 0.1)
    for _ in range(300):
        queries = attention.query(norm(free)).unflatten(-1, (4, -1)).transpose(1, 2)
        queries = attention.rotate(queries, len(ids) - 1) if attention.rotate else queries
        reached = (queries[:, 1, 0] @ keys.T / keys.size(1) ** 0.5).log_softmax(1).diagonal()
        optimizer.zero_grad()
        (-reached.sum()).backward()
        optimizer.step()
    for weight, bounds in zip(reached.exp().tolist(), head.ceilings, strict=True):
        assert bounds.low - 0.01 <= weight <= bounds.high


def test_the_spaces_differ_as_the_paper_says(tmp_path):
    tiny(tmp_path, "GPT2LMHeadModel", {"n_embd": 4, "n_head": 2, "n_layer": 1})
    found = {
        s: next(heedful.audit(RHYME * 3, model=tmp_path, space=s))
        for s in ("raw", "normed", "keys")
    }
    assert (
        found["normed"].unselectable == 0 < found["raw"].unselectable < found["keys"].unselectable
    )


def test_a_translator_has_three_kinds_of_head():
    heads = list(heedful.audit("one two", model=FIRST / "translator"))
    assert {one.kind for one in heads} == {"self", "masked", "cross"}
    assert all(len(one.tokens) == len(one.ceilings) == one.keys for one in heads)


def test_a_namers_weights_stay_under_their_ceilings_at_every_position():
    namer = heedful.load_model()
    with recorded_attention() as record:
        heads = list(heedful.audit(SAMPLES / "store.go", model=namer, at=13))
    assert "remove " in heads[0].tokens and len(heads[0].tokens) == heads[0].keys
    for one in heads:
        weights = record[namer.network.encoder.layers[one.layer].attention][0, one.head]
        assert (weights.amax(0) <= torch.tensor([c.high for c in one.ceilings])).all()


def test_executables_and_descriptions_are_audited(build):  # noqa: F811
    for data, model in (
        (build().stripped, "binary-namer"),
        (SAMPLES / "list.c", "source-describer"),
    ):
        head = next(heedful.audit(data, model=model))
        assert len(head.tokens) == len(head.ceilings) > 3


def test_code_is_audited_from_standard_input(monkeypatch, namer):
    file = SAMPLES / "list.c"
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(file.read_bytes())))
    piped = next(heedful.audit("-", model=namer, stdin_filename="list.c"))
    assert piped.to_json() == next(heedful.audit(file, model=namer)).to_json()


def test_a_design_that_voids_a_certificate_says_so(tmp_path):
    graph = next(heedful.audit({"smiles": "CCO"}, model=FIRST / "graph"))
    assert graph.unselectable is graph.ceilings is None and "clamped" in " ".join(graph.notes)
    (tmp_path / "a.py").write_text("def f(xs):\n    return len(__HOLE__)\n")
    code = next(heedful.audit(tmp_path / "a.py", model="source-completer"))
    assert code.unselectable is None and "bias" in code.notes[0]
    assert len(code.ceilings) == len(code.tokens)
    turned = next(heedful.audit("the cat", model=FIRST / "generator", space="normed"))
    assert turned.unselectable is turned.angle is None and turned.ceilings
    assert "no Transformer" in run("audit", "--model", FIRST / "code2vec", input="").stderr


def test_empty_short_long_and_hostile_text(tmp_path, caplog):
    tiny(tmp_path)

    def audit(text, form="jsonl"):
        return run(
            "audit", "--model", tmp_path, "--format", form, "--encoding", "utf-8", input=text
        )

    assert "no text" in audit(" \n").stderr
    assert json_lines(audit("x\n").stdout)[0]["ceilings"] == [{"low": 1, "high": 1}]
    assert json_lines(audit(RHYME * 20).stdout)[0]["keys"] == 64 and "first 64" in caplog.text
    for form in ("text", "csv", "html"):
        result = audit("<script>\x1b[2J</section>", form)
        assert (
            result.exit_code == 0 and "<script" not in result.stdout and "\x1b" not in result.stdout
        )


def test_weights_that_are_not_finite_are_reported(tmp_path):
    tiny(tmp_path, "BertModel", BERT)
    model = heedful.load_model(tmp_path)
    model.network.tokens.weight.data[0] = torch.nan
    with pytest.raises(heedful.HeedfulError, match="not finite"):
        list(heedful.audit("the cat", model=model))
