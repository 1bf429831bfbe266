import json
import random
import re
import subprocess

import pytest

from heedful import HeedfulError
from heedful.source.reading.languages import JAVASCRIPT, parser_for
from heedful.source.renaming.editing import SavedText, is_renamed
from heedful.source.renaming.javascript import GLOBALS, edits_of
from heedful.source.renaming.scopes import ScopeAnalysis
from tests.source.renaming.conftest import needs, written

# Each evaluates to what it has seen. `§` marks the mentions of one binding.
SCRIPTS = [
    "function §a(){return 1}function b(a){return a}[§a(),b(2)]",
    "var r=§a();function §a(){return 1}{let a=2;r+=a}r",
    "function §a(){return 1}function b(){if(0){var a}return typeof a}[b(),§a()]",
    "function §a(){return 1}function b(c=§a){var a=2;return c()+a}b()",
    "function b(§a){var §a;return §a}b(3)",
    "var §a=()=>1;try{throw 2}catch(a){var r=a}r+§a()",
    "var §a=1;try{throw 2}catch(§a){var §a=3}§a",
    "var §a=()=>1,r=function a(){return typeof a.name};[r(),§a()]",
    "var §a=1,c=class a{static b(){return typeof a}};[c.b(),§a]",
    "let §a='k';class b{[§a](a){return a}static{var a=2}c=§a}[new b().k(1),new b().c]",
    "let §a=1;for(let a=5;a<6;a++);for(const a of[1]);for(§a of[7]);§a",
    "let §a=1;switch(§a){case 1:let a=2}§a",
    "for(var §a in{k:1});§a",
    "var §a=1;a:for(;;){break a}({a:2,a(){return §a}}).a()",
    "var §a=1,b={§a};({§a}={a:2});({§a=3}={});[b,§a,`${§a}a`,/a/.source]",
    "var{§a=4,b:[c=§a,...d],[§a]:e}={b:[],4:5};[§a,c,d,e]",
    "var §a=1;(({a},[b=a])=>b)({a:2},[])+§a",
    "function b(){{function §a(){return 1}}return §a()}b()",
    "var §a=1;function b(){'use strict';{function a(){}}return §a}b()",
    "var §a=1;function b(){{async function a(){}function*c(){}}return §a}b()",
    "var a=1;function b(){{let §a=2;{function §a(){}}}return a}b()",
    "class b{§#a(){return 1}c(d){return §#a in d&&d.§#a()}}class e{#a=2}new b().c(new b)",
    r"var §a=1;§\u0061+§\u{61}",
    "function b(){eval('1');return(§a=>§a)(1)}b()",
]
FIXED = [
    "function a(){return 1}function b(){return eval('a()')}b()",
    "function a(){return 1}function b(){return(eval)('a()')}b()",
    "function a(){return 1}with({a:()=>2})a()",
    "var b={a:1};with(b){var a=2}b.a",
    "function a(){return 1}this.a()",
    "function a(){return 1}globalThis.a()",
]
MODULES = [
    ("function a(){}export{a,a as b}", "function N(){}export{N as a,N as b}"),
    ("function a(){}export{b as a};let b", "function N(){}export{b as a};let b"),
    ("import{a}from'm';a()", "import{a as N}from'm';N()"),
    ("import{a as b,c as a}from'm';export{a}", "import{a as b,c as N}from'm';export{N as a}"),
    ("import*as a from'm';export{a}from'm'", "import*as N from'm';export{a}from'm'"),
    ("import a from'm';export*as a from'm'", "import N from'm';export*as a from'm'"),
    ("export default function a(){a()}", "export default function N(){N()}"),
    ("export function a(){}", "export function a(){}"),
    ("export const b=1,{c:[a]}=b", "export const b=1,{c:[a]}=b"),
    ("let a;export const b=a", "let N;export const b=N"),
    ("let a=<a a={a}><a.b/></a>", "let N=<a a={N}><N.b/></a>"),
]
RUN = """const vm=require("vm");console.log(JSON.stringify(
JSON.parse(require("fs").readFileSync(0)).map(code=>{try{return JSON.stringify(
vm.runInNewContext(code,{},{timeout:5000}))??"nothing"}catch(error){return error.name}})))"""
HEAD = "var z=function(e,t){return!0}" + ";" * 12  # so that the file is seen to be minified


def bindings_of(script):
    root = parser_for(JAVASCRIPT).parse(code := script.encode()).root_node
    assert not root.has_error
    return ScopeAnalysis(root, code).bindings


def renamed(script, choose):
    free = enumerate(one for one in bindings_of(script) if not one.is_fixed)
    edits = [e for n, one in free if (new := choose(n, one)) for e in edits_of(one, new)]
    return SavedText(script.encode(), "utf-8").edited(edits).decode()


def all_renamed(script):
    return renamed(script, lambda n, one: "#" * one.name.startswith("#") + f"name{n}")


def results_of(scripts):
    run = subprocess.run(
        ["node", "-e", RUN], input=json.dumps(scripts).encode(), capture_output=True
    )
    return json.loads(run.stdout)


@pytest.mark.parametrize("marked", SCRIPTS)
def test_a_binding_has_its_mentions_and_no_others(marked):
    starts = {mark.start() - n for n, mark in enumerate(re.finditer("§", marked))}
    bindings = bindings_of(marked.replace("§", ""))
    assert starts in [{m.start for m in one.mentions} for one in bindings if not one.is_fixed]


@pytest.mark.parametrize("script", FIXED)
def test_what_is_found_by_its_spelling_keeps_it(script):
    assert [one.is_fixed for one in bindings_of(script) if one.name == "a"] == [True]


@pytest.mark.parametrize(("module", "expected"), MODULES)
def test_a_module_keeps_its_interface(module, expected):
    assert renamed(module, lambda _, one: one.name == "a" and "N") == expected
    assert is_renamed(module, expected, "N".__eq__)


def random_script(rng):
    """Three names, declared in every way and looked at from everywhere."""

    def block(depth):
        return "".join(statement(depth) for _ in range(rng.randint(1, 3)))

    def statement(depth):
        a, b, n = rng.choice("abc"), rng.choice("abc"), rng.randrange(1000)
        see = f"try{{seen.push(typeof {a}=='function'?{a}.length:{a})}}catch{{seen.push('no')}}"
        if not depth:
            return see
        inside = block(depth - 1)
        return see + rng.choice(
            [
                *(f"var {a}={n};", f"let {a}={n};", f"var{{{a}={n}}}={{}};", f"{{{inside}}}"),
                f"function {a}({','.join('wxyz'[: n % 5])}){{}}",
                f"{{function {a}({','.join('wxyz'[: n % 5])}){{}}{inside}}}",
                f"(function {a}({b}){{{inside}}})({n});",
                f"(function(){{'use strict';{inside}}})();",
                f"(({a}=typeof {b})=>{{{inside}}})();",
                f"try{{throw {n}}}catch({a}){{{inside}}}",
                f"for(let {a} of[{n}]){{{inside}}}",
                f"with({{{a}:{n}}}){{{inside}}}",
            ]
        )

    return f"var seen=[];(function(){{{block(3)}}})();seen"


@needs("node")
def test_scripts_do_under_node_what_they_did_with_every_binding_renamed():
    rng = random.Random(0)
    scripts = [one.replace("§", "") for one in SCRIPTS + FIXED]
    assert not any("Error" in result for result in results_of(scripts))
    scripts += [random_script(rng) for _ in range(400)]
    results = zip(scripts, results_of(scripts), strict=True)
    valid = {script: result for script, result in results if result != "SyntaxError"}
    assert len(valid) > 200
    assert dict(zip(valid, results_of(list(map(all_renamed, valid))), strict=True)) == valid


@needs("node")
def test_the_functions_that_node_has_everywhere_are_never_taken():
    listing = "Object.getOwnPropertyNames(this).filter(name=>/^[a-z]/.test(name))"
    assert set(json.loads(results_of([listing])[0])) - GLOBALS == {"eval"}  # a keyword


def test_names_collide_with_nothing():
    script = HEAD + "function a(){parse()}function b(){}function c(e){let read}function d(){}"
    script += "function f(){}function g(){}function real(){}"
    names = {"a": "parse", "b": "parse", "c": "read", "d": "fetch", "f": "delete", "real": "other"}
    assert written("a.js", script, lambda f: names.get(f.name)).decode() == (
        HEAD + "function parse_2(){parse()}function parse_3(){}function read_2(e){let read}"
        "function fetch_2(){}function delete_2(){}function g(){}function real(){}"
    )


def test_only_variables_and_private_methods_are_named():
    script = "let a;a=e=>e,z.b=e=>e,g=e=>e;class K{c(){}#d(){this.#d()}}let _=e=>e,B=e=><B/>"
    assert written(
        "a.jsx", HEAD + script, lambda f: (f.name != "z" and f"is{f.column}") or None
    ).decode() == (
        HEAD + "let is48;is48=e=>e,z.b=e=>e,g=e=>e;class K{c(){}#is84(){this.#is84()}}"
        "let _=e=>e,Is111=e=><Is111/>"
    )


@pytest.mark.parametrize(
    ("encoding", "mark", "line_end"),
    [
        *(("utf-8", "", end) for end in ("\r\n", "\r", "\r\r\n")),
        *((name, "\ufeff", "\r\n") for name in ("utf-8", "utf-16-le", "utf-16-be")),
        ("cp1252", "", "\n"),
    ],
)
def test_every_other_byte_stays(encoding, mark, line_end):
    odd = "e\u0301\U0001f600" * (encoding != "cp1252")
    text = f"{mark}{HEAD}function §(){{}}// Où est la clé du café ?{line_end}"
    text += f"'déjà\xa0vu{odd}';function ¤(e){{return §(e)}}{line_end}"
    before, after = (
        text.replace("§", a).replace("¤", b).encode(encoding) for a, b in ("ab", ("one", "two"))
    )
    assert written("a.js", before, lambda f: {"a": "one", "b": "two"}.get(f.name)) == after


def test_a_script_that_does_not_parse_is_refused():
    with pytest.raises(HeedfulError, match=r"line 2, column \d+ cannot be parsed"):
        written("a.js", HEAD + "function a(e){}\nlet b=1 2 3;", lambda _: "name")
