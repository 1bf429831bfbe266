"""Records for every kind of page, with the same text in each field that an input can fill."""

from dataclasses import replace

import numpy as np

import heedful as h
from heedful.naming.words import word_spans
from heedful.records import Difference, Drawing, Landmark, Library, Stretch, Topic

SHARES = (1.0, 0.7, 0.45, 0.25, 0.1)  # one for each shade
WORDS = ("size", "count", "width", "depth", "total")


def samples(text, token):
    """By name, a page's kind and its records. `token` goes where only a few characters show."""
    error = h.Error(path=text, message=text, line=3)
    return {
        name: (kind, [error, *records])
        for name, (kind, records) in {
            **_of_code(text, token),
            **_of_programs(text, token),
            **_of_text(text, token),
            **_of_graphs(text, token),
            **_of_figures(text, token),
        }.items()
    }


def excerpt(code, attention):
    return h.Excerpt(line=1, text=code, attention=attention, words=tuple(word_spans(code)))


def _of_code(text, token):
    def function(evidence, excerpt, reason=None, **fields):
        suggestion = h.Suggestion(name=text, words=(text,), confidence=0.5, reason=reason)
        common = {"path": text, "language": "c", "name": text, "suggestions": (suggestion,) * 2}
        return h.Function(evidence=evidence, excerpt=excerpt, **common | fields)

    place = {"path": text, "line": 1, "language": "c"}
    code = f"{' '.join(WORDS)} {text} {text}\n\tlist.add({token}__HOLE__ {text} size)"
    words = tuple(
        h.Evidence(text=word, weight=share, source=text, line=1)
        for word, share in zip((*WORDS, text), (*SHARES, 0.5), strict=True)
    )
    calls = tuple(h.Evidence(text=text, weight=w, source="call", address=16) for w in (*SHARES, 0))
    ends = (h.Span(line=1, column=1, length=4), h.Span(line=2, column=2, length=4))
    paths = tuple(h.Evidence(text=text, weight=w, source="path", ends=ends) for w in SHARES)
    shaded, drawn = (excerpt(code, one) for one in (words, paths))
    source = [
        function(words, shaded, line=1, scope=text, confident=True),
        function(words, shaded, line=1, name="add", confident=False),
    ]
    sites = h.Excerpt(attention=calls, overview=_overview(text, token))
    linked = {"callers": (16, 32) * 7, "callees": (16,), "topics": ("files",), "strings": (text,)}
    routine = function(calls + words, sites, text, address=16, size=9, confident=True, **linked)
    nodes = tuple(
        h.Node(label=text, depth=depth, probability=0.5, source=source)
        for depth, source in enumerate(("grammar", "chosen", "context", "vocabulary"))
    )
    candidates = (h.Candidate(code=text, confidence=0.5, nodes=nodes),) * 2
    repeats = (h.Repeat(path=text, line=1, scope=text),)
    wrong = {"word": text, "instead": text, "score": 0.9, "message": text, "repeats": repeats}
    about = {"scope": text, "name": text}
    copy = h.Copy(**place, **about, end_line=3, score=0.9, excerpt=shaded)
    said = {"text": text, "comment": text, "evidence": words, "excerpt": shaded}
    hole = {"line": 2, "column": 11 + len(token), "code": text, "bits": 9.5, "excerpt": shaded}
    return {
        "source": ("function", source),
        "findings": ("function", [replace(one, **wrong) for one in source]),
        "executable": (
            "function",
            [routine, replace(routine, address=48, name=None, library=text)],
        ),
        "paths": ("function", [function(paths, drawn, line=1, confident=False)]),
        "descriptions": ("description", [h.Description(**place, **about, **said)]),
        "completions": ("completion", [h.Completion(candidates=candidates, **place | hole)]),
        "matches": ("match", [h.Match(**place, **about, score=0.5, words=(text,))]),
        "copies": ("duplicate", [h.Duplicate(functions=(copy, copy), score=0.9, lines=2)]),
        "analogies": ("match", [h.Match(name=text, score=0.5)]),
    }


def _overview(text, token):
    landmarks = (Landmark(address=16, name=text, evidence=(token,)),) * 9
    library = Library(name=text, version=text, functions=1, size=9, evidence=text)
    return h.Overview(
        **{"path": text, "language": "elf-x86", "written_in": "C", "toolchain": text},
        **{"main": 16, "entries": landmarks, "functions": 2, "size": 18, "imported": (text,)},
        libraries=(library, replace(library, version=None, functions=0, size=0)),
        **{"own_functions": 1, "own_size": 9, "own_share": 0.5},
        own_ranges=(Stretch(start=16, end=25, functions=1),),
        topics=(Topic(name=text, functions=landmarks),),
    )


def _of_programs(text, token):
    counts = ((0, 1), (1, 0), (1, 2))
    differences = [Difference(kind="call", text=text, old=old, new=new) for old, new in counts]
    changed = h.FunctionPair(
        **{"old_path": text, "new_path": text, "old_language": "pe-x86", "new_language": "pe-x86"},
        **{"old_address": 16, "new_address": 32, "old_size": 9, "new_size": 9},
        **{"name": text, "new_name": token, "confidence": 0.9, "confident": True},
        status="changed",
        differences=(Difference(kind="string", text="new", old=0, new=1), *differences),
    )
    pairs = [
        replace(changed, status="same", differences=()),
        changed,
        replace(changed, status="added", old_address=None, old_size=None, name=None),
        replace(changed, status="removed", new_address=None, new_size=None, confident=False),
    ]
    return {"overview": ("overview", [_overview(text, token)]), "pairs": ("pair", pairs)}


def _of_text(text, token):
    weights = np.random.default_rng(0).dirichlet(np.ones(3), (2, 12, 3))
    maps = tuple(
        h.AttentionMap(kind=kind, queries=(token,) * 3, keys=(token,) * 3, weights=weights)
        for kind in ("self", "masked", "cross")
    )
    read = {"source": text, "cut": 2, "attention": maps}
    return {
        "translations": ("text", [h.Text(text=text, line=1, **read)]),
        "continuation": ("text", [h.Text(text=text, source=text, attention=maps[1:2])]),
        "labels": ("label", [h.Label(label=text, confidence=0.5, others=((text, 0.2),), **read)]),
    }


def _of_graphs(text, token):
    names = (token, 1, 2)
    drawing = Drawing(places=((0, 0), (2, 0), (1, 2)), edges=((0, 1), (1, 2)), names=names)
    predictions = [
        h.Prediction(index=0, node=text, value=text, uncertainty=0.1, cells={text: text}),
        h.Prediction(index=1, source=text, target=text, value={text: 1.0}, uncertainty={text: 0.1}),
    ]
    edge = h.Edge(source=token, target=1, score=0.5, crossing=0.5, resistance=1, curvature=0)
    pair = h.Pair(source=text, target=text, resistance=2, distance=2)
    measures = {"nodes": 3, "edges": (edge,), "pairs": (pair,), "sensitivity": (1, 0.1, 0)}
    gaze = h.Gaze(node=token, attention=SHARES[:3], virtual_edges=SHARES[:3])
    why = {"prediction": predictions[0], "nodes": names, "importance": SHARES[:3], "gazes": (gaze,)}
    both = (drawing, None)  # a large graph is not drawn
    return {
        "predictions": ("prediction", predictions),
        "bottlenecks": ("bottleneck", [h.Bottleneck(index=0, drawing=d, **measures) for d in both]),
        "explanations": ("explanation", [h.Explanation(index=0, drawing=d, **why) for d in both]),
    }


def _of_figures(text, token):
    heads = [
        h.Head(
            **{"kind": "self", "layer": layer, "head": head, "space": "keys", "keys": 5},
            ceilings=tuple(h.Bounds(low=w / (1 + head), high=w / (1 + head)) for w in SHARES),
            verdicts=tuple(h.Verdict(kind=kind) for kind in ("unselectable", *["tied"] * 4)),
            tokens=(text, *[token] * 4),
            notes=(text,),
        )
        for layer in range(2)
        for head in range(12)
    ]
    scores = [
        h.Metrics(language=text, figures={"functions": 3, "f1": 50.0}),
        h.Metrics(setting={text: text}, figures={text: 0.5, "loss": None}),
    ]
    curve = h.Curve(plot="loss", series="ours", x=(0, 1), y=(2, 1), x_label="step", y_label="loss")
    return {
        "audit": ("head", heads),
        "scores": ("metrics", scores),
        "lab": ("metrics", [*scores, curve]),
        "errors": ("head", []),
    }
