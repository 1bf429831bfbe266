"""Source whose names are gone, through the analyses that decide what is renamed."""

from __future__ import annotations

from heedful.files.inputs import Input
from heedful.source.reading.reader import read_source
from heedful.source.renaming.files import FileToRename, java_classes, renamed_copy
from heedful.source.renaming.proguard import mapping_of
from heedful.source.renaming.proposals import Proposal

SAMPLES = {
    "a.js": rb"""import n,{o as p}from"m";function a(e,{t=a,...r}){try{for(var[n]of e)eval(n)}
    catch(a){with(a){function b(){}}}return{a}}let c=e=><c.d/>;class d{#a(e){}static{}}export{c}""",
    "a.c": b"""struct s{int f1;};int f1(int(*a1)(int)){int f2;goto f1;f1:return a1(0);}
    int f2(int a1){return f1(f2);} // f1\nvoid FUN_00401000(int param_1){puts("f1");}""",
    "a.java": b"""package p;import q.*;import r.b;class a<T extends b>extends a.c implements b{
    /* renamed from: a */T a(T[]a,int...b){new c(){void b(){}};}class c{void b(){}}enum d{a{}}}""",
}


def seeds() -> list[bytes]:
    return [bytes([number]) + sample for number, sample in enumerate(SAMPLES.values())]


def read(data: bytes) -> object:
    """The first byte chooses the language."""
    path, content = list(SAMPLES)[sum(data[:1]) % len(SAMPLES)], data[1:]
    proposals = [Proposal(f.line, f.column, f.name, "name", 1) for f in read_source(path, content)]
    task = FileToRename(Input(path, content), proposals)
    written = mapping_of(java_classes(task)) if path == "a.java" else renamed_copy((), task)
    return written.proposed
