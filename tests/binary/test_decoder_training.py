import json

import pytest

import heedful
from heedful.binary.analysis.operations import is_operation
from heedful.binary.earning import DECODER, earned_by
from heedful.binary.groups import ALL_GROUPS
from heedful.binary.namer import BinaryNamer
from heedful.binary.reader import read_program
from heedful.binary.recognised import RecognisedProgram
from heedful.binary.recognition.memory import Memory
from heedful.binary.recognition.recogniser import Recogniser
from heedful.binary.training import DecoderTask, examples, learnable, with_groups
from heedful.naming.metrics import Outcome


@pytest.fixture(scope="module")
def model():
    return heedful.load_model("binary-namer", device="cpu")


@pytest.fixture(scope="module")
def program(build):
    return read_program(build().original.read_bytes(), labelled=True)


def recognised(program):
    return RecognisedProgram.of(program, Recogniser(Memory.empty()))


def test_training_reads_from_none_to_most_of_the_other_names_and_never_its_own(program, model):
    labels = {at: (f"zq{chr(97 + n)}",) for n, at in enumerate(program.labels)}
    indexes, seen = learnable(program._replace(labels=labels), set()), set()
    for seed in range(3):
        routines = [one._replace(shape=seed) for one in program.routines]
        known = recognised(program._replace(labels=labels, routines=routines))
        for features, (own,) in examples(known, indexes, ALL_GROUPS, model):
            assert own not in features.words and (own,) not in features.taken
            seen.add(sum(word.startswith("zq") for word in features.words))
    assert 0 in seen and max(seen) >= 3


def test_a_decoder_reads_only_the_groups_that_it_lists(program, model, build, tmp_path):
    known, indexes = recognised(program), learnable(program, set())
    assert not any(is_operation(word) for one in examples(known, indexes) for word in one.words)
    learned = examples(known, indexes, ALL_GROUPS, model)
    decoder = with_groups(ALL_GROUPS, model.decoder, learned)
    added = decoder.vocabulary.words[len(model.decoder.vocabulary) :]
    assert {"<call>", "<ret>"} <= {*added} and all(map(is_operation, added))

    figures = DecoderTask(decoder, learned, learned).validate()
    assert figures["score"] == figures["validation_f1"] > 0

    memory = Memory.empty().extended([("ours", program)])
    BinaryNamer(decoder, Recogniser(memory)).save_pretrained(tmp_path)
    functions = list(heedful.name(build().stripped, model=tmp_path))
    assert "instruction" in {one.source for f in functions for one in f.evidence}
    assert not any("<" in one.name for f in functions for one in f.suggestions)

    config = json.loads((tmp_path / "config.json").read_text())
    (tmp_path / "config.json").write_text(json.dumps(config | {"groups": ["newer"]}))
    with pytest.raises(heedful.HeedfulError, match="newer"):
        heedful.load_model(tmp_path)


def test_confidence_must_also_be_earned_with_names_known():
    def guesses(right, confidence, count):
        return [("kind", DECODER, Outcome(("a",), ("a" if right else "b",), confidence))] * count

    plain = guesses(True, 0.9, 100) + guesses(True, 0.7, 100)
    assert earned_by(plain, 0.6, {}, guesses(False, 0.8, 5)) == {"kind": {DECODER: 0.7}}
    misled = guesses(True, 0.95, 20) + guesses(False, 0.8, 50)
    assert earned_by(plain, 0.6, {}, misled)["kind"][DECODER] >= 0.8
    assert earned_by(plain, 0.6, {}, guesses(False, 0.8, 50)) == {}
