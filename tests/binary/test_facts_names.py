"""Qualified names, their words, and the confidence that a model has earned."""

import re
from pathlib import Path

import pytest

import heedful
from heedful.binary import earning
from heedful.binary.answers import Guess
from heedful.binary.demangling import declared, demangled
from heedful.binary.facts.fact import Fact
from heedful.binary.labels import label, shown, words_of
from heedful.binary.ranking import with_facts, with_matches
from heedful.binary.reader import read_program
from heedful.binary.recognition.fingerprints import plain_api
from heedful.naming.metrics import Outcome
from tests.binary.toolchains import tool

CLASSES = Path(__file__).with_name("facts.cpp")
DROP = "_ZN70_$LT$alloc..vec..Vec$LT$T$C$A$GT$$u20$as$u20$core..ops..drop..Drop$GT$4drop17h0123456789abcdefE"  # noqa: E501


@pytest.mark.parametrize(
    ("symbol", "name", "plain", "words", "hashed"),
    [
        ("_ZNK6Circle4areaEv", "Circle::area", None, "circle area", "area"),
        ("?area@Circle@@UEBAHXZ", "Circle::area", None, "circle area", "area"),
        ("_ZN2ns3BoxIlED0Ev", "ns::Box<long>::~Box", "ns::Box::~Box", "box", "Box"),
        ("??_GCircle@@UEAAPEAXI@Z", "Circle::~Circle", None, "circle", "Circle"),
        ("??$f@H@@YAP6AXH@ZH@Z", "f<int>", "f", "f", "f"),
        ("_ZN1AlsIiEEvT_", "A::operator<<<int>", "A::operator<<", "a operator", "operator"),
        ("_ZN1AcvSt6vectorIiEEv", "A::operator std::vector<int>", None, None, "operator"),
        ("_ZN2ns9operators3addEv", "ns::operators::add", None, "operators add", "add"),
        ("_Znwm", "operator new", None, "operator new", "operator"),
        ("_ZN12_GLOBAL__N_14_getB5cxx11Ev.isra.0", "_get.isra.0", "_get", "get", "_get"),
        ("_RNvNtCs1_3std2fs14read_to_string", "std::fs::read_to_string", None, None, None),
        ("_RNvXs_Cs1_1aNtB4_1SNtB4_1T1f", "<a::S as a::T>::f", "a::S::f", "s f", "f"),
        (
            DROP,
            "<alloc::vec::Vec<T,A> as core::ops::drop::Drop>::drop",
            "alloc::vec::Vec::drop",
            "vec drop",
            "drop",
        ),
        ("net/http.(*Server).Run", "net/http.(*Server).Run", None, "server run", "Run"),
        ("-[Gate admit:from:]", "-[Gate admit:from:]", None, "gate admit from", None),
        ("__fprintf_chk", "__fprintf_chk", None, "fprintf chk", "fprintf"),
    ],
)
def test_a_symbol_is_shown_labelled_split_and_hashed(symbol, name, plain, words, hashed):
    assert (shown(symbol), label(symbol)) == (name, plain or name)
    assert words is None or words_of(label(symbol)) == tuple(words.split())
    assert hashed is None or plain_api(symbol) == hashed


@pytest.mark.parametrize(
    "symbol",
    ["_ZZ4mainENKUlvE_clEv", "??R<lambda_1>@?0??main@@YAHXZ@QEBA@XZ", "??__Efoo@@YAXXZ", "_Zbad"],
)
def test_what_nobody_named_has_no_label(symbol):
    assert label(symbol) is None


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("struct node *find_node(const char *)", "find_node"),
        ("void (*handler_for(int))(int)", "handler_for"),
        ("std::pair<int, T> ns::Map<T>::at(int) const [with T = long int]", "ns::Map::at"),
        ("static bool {anonymous}::Gate::operator()(int)", "Gate::operator()"),
    ],
)
def test_the_name_in_a_pretty_function(text, name):
    assert declared(text) == name


def test_demangling_agrees_with_llvms_tools(cross):
    itanium = [
        name
        for name in cross("elf-x86-64", CLASSES, "-fno-exceptions", None).functions
        if name[:2] == "_Z"
    ]
    assert list(map(demangled, itanium)) == tool("llvm-cxxfilt", *itanium).splitlines() != []
    msvc = [
        name
        for name in cross("pe-x86-64", CLASSES, "-fno-exceptions", None).functions
        if name[0] == "?"
    ]
    assert list(map(demangled, msvc)) == tool("llvm-undname", *msvc).splitlines()[1::3] != []


def test_a_weak_match_is_neither_recognised_nor_first():
    def guess(name, confidence, reason):
        return Guess(name, words_of(name), confidence, reason)

    decoded = [guess("pk_load_file", 0.25, "decoded"), guess("file_size", 0.1, "decoded")]
    weak, strong = (
        with_matches(decoded, [guess("pk_load_file", p, "recognised")]) for p in (0.2, 0.8)
    )
    assert [(one.name, one.reason) for one in weak] == [
        ("file_size", "decoded"),
        ("pk_load_file", "resembles"),
    ]
    assert (strong[0].name, strong[0].reason) == ("pk_load_file", "recognised")


@pytest.mark.parametrize(
    ("stated", "reason", "remembered", "first"),
    [
        ("linux_sysconf", "assertion", {"sysconf": 0.95}, "sysconf"),
        ("linux_sysconf", "assertion", {"sysconf": 0.7}, "linux_sysconf"),
        ("update_1", "assertion", {"update": 0.95}, "update"),
        ("to_ascii", "assertion", {"to_utf8": 0.98, "to_ascii": 0.4}, "to_ascii"),
        ("fcntl", "system call", {"__fcntl64_nocancel": 0.92}, "__fcntl64_nocancel"),
        ("mount", "system call", {"arch_prctl": 0.96}, "mount"),
    ],
)
def test_a_fact_yields_to_a_match_that_explains_it(stated, reason, remembered, first):
    matches = [
        Guess(n, words_of(n), p, "recognised", earning.MEMORY) for n, p in remembered.items()
    ]
    guesses = with_facts(with_matches([], matches), [Fact(stated, 0.93, reason, "")], matches)
    assert guesses[0].name == first
    assert sorted(one.words for one in guesses) == sorted({*map(words_of, [stated, *remembered])})


def test_each_kind_and_each_basis_earns_its_own_confidence():
    right, wrong = (Outcome(("open",), (true,), 0.8) for true in ("open", "close"))
    outcomes = [("pe-x86 C", earning.MEMORY, right)] * 900 + [
        ("pe-x86 C", earning.DECODER, wrong)
    ] * 30
    outcomes += [("pe-x86 Rust", earning.MEMORY, wrong)] * 300
    outcomes += [("pe-x86 Go", earning.MEMORY, right)] * 30  # too few to tell
    earned = earning.earned_by(outcomes, 0.7, {"elf-x86 C": {earning.MEMORY: 0}})
    assert earned == {"elf-x86 C": {earning.MEMORY: 0}, "pe-x86 C": {earning.MEMORY: 0.8}}
    confident = [
        (kind, basis)
        for kind in ("pe-x86 C", "pe-x86 Rust")
        for basis in (earning.SURE, earning.MEMORY, earning.DECODER)
        if earning.hedged(1.0, kind, basis, earned) >= 0.5
    ]
    assert confident == [("pe-x86 C", "sure"), ("pe-x86 C", "memory"), ("pe-x86 Rust", "sure")]


def test_a_model_keeps_what_it_earned(tmp_path):
    model = heedful.load_model(Path(__file__).parents[1] / "formats/1/binary-namer", device="cpu")
    assert list(model.earned) == ["elf-x86-64 C"]
    model.earned = {"pe-x86 C": {earning.MEMORY: 0.8}}
    model.save_pretrained(tmp_path / "model")
    assert heedful.load_model(tmp_path / "model", device="cpu").earned == model.earned


def test_only_facts_are_confident_on_a_kind_that_was_not_measured(cross):
    model = heedful.load_model("binary-namer", device="cpu")
    model.earned = {"pe-x86 C": {earning.MEMORY: 0.0}}
    found = list(heedful.name(cross("elf-x86-64").stripped, model=model))
    assert {one.suggestions[0].reason for one in found if one.confident} <= {
        "entry point",
        "assertion",
        "recognised",
    }
    guessed = [s for one in found for s in one.suggestions if re.match("own|decoded", s.reason)]
    assert guessed and max(one.confidence for one in guessed) < 0.5


def test_a_model_of_format_1_says_once_where_it_is_no_longer_confident(cross, caplog):
    model = heedful.load_model(Path(__file__).parents[1] / "formats/1/binary-namer", device="cpu")
    program = read_program(cross("elf-x86-64").stripped.read_bytes())
    for written_in in ("C", "Rust", "Rust"):
        list(model.name(program._replace(written_in=written_in)))
    assert re.findall(r"measured on (\S+),", caplog.text) == ["Rust"]
