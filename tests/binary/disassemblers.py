"""radare2 itself, and stand-ins for Ghidra and IDA, which cannot be installed.

Each opens a file at some base, takes a user's names and comments, and runs scripts.
"""

import json
import sys
from base64 import b64encode
from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path
from types import SimpleNamespace as Fields
from unittest.mock import patch

from heedful.binary.formats.loading import load
from tests.binary.toolchains import tool


def unescaped(text):
    return text.encode().decode("unicode_escape").encode("latin-1").decode()


class Radare2:
    def __init__(self, path, platform, shift):
        image = next(one for one in load(Path(path).read_bytes()) if one.language == platform)
        self.shift, self.commands, self.path = shift, [], path
        self.options = ["-B", hex(image.base + shift)] * bool(shift)

    def rename(self, address, name):
        self.commands += [f"{one} @ {address + self.shift}" for one in ("af", f"afn {name}")]

    def comment(self, address, text):
        encoded = b64encode(text.encode()).decode()
        self.commands.append(f"CCu base64:{encoded} @ {address + self.shift}")

    def run(self, script, save_to=None):
        self.commands += [f". {script}", *[f"js known() > {save_to}"] * bool(save_to)]

    def result(self):
        """What it printed, and the names and comments by their address in the file."""
        commands = ";".join([*self.commands, "aflj", "?e", "CCj"])
        said = tool(
            "radare2", "-NN", "-e", "scr.color=0", *self.options, "-qc", commands, self.path
        )
        lines = [line + "\n" for line in said.splitlines() if line]
        functions, comments = (json.loads(line) for line in lines if line.startswith("["))
        said = "".join(line for line in lines if not line.startswith("["))
        names = {one.get("addr", one.get("offset")) - self.shift: one["name"] for one in functions}
        notes = {one["offset"] - self.shift: unescaped(one["name"]) for one in comments}
        return said, {at: n for at, n in names.items() if not n.startswith("fcn.")}, notes


class StandIn:
    def __init__(self, path, platform, shift):
        self.image = next(one for one in load(Path(path).read_bytes()) if one.language == platform)
        self.shift, self.said = shift, StringIO()
        self.functions, self.names, self.comments = set(), {}, {}

    def rename(self, address, name):
        self.functions.add(address + self.shift)
        self.names[address + self.shift] = name

    def comment(self, address, text):
        self.comments[address + self.shift] = text

    def run(self, script, save_to=None):
        modules = self.modules([str(save_to)] * bool(save_to))
        with patch.dict(sys.modules, modules), redirect_stdout(self.said):
            exec(Path(script).read_text(), {})

    def result(self):
        tables = self.names, self.comments
        moved = ({at - self.shift: text for at, text in one.items() if text} for one in tables)
        return self.said.getvalue(), *moved

    def read(self, address, size):
        return self.image.read(address - self.shift, size)

    def set_name(self, address, name):
        assert not name or (name not in self.names.values() and " " not in name)
        self.names[address] = name
        return True


class Ghidra(StandIn):
    def modules(self, arguments):
        class Address(int):
            getOffset = int.__int__

        def get_bytes(address, size):
            if len(data := self.read(address, size)) < size:
                raise LookupError
            return memoryview(data).cast("b").tolist()  # Java's are signed

        def function(address):
            if address in self.functions:
                return Fields(
                    getEntryPoint=lambda: Address(address),
                    setName=lambda name, source: self.set_name(address, name),
                )

        def symbol(address):
            name = self.names.get(address)
            return Fields(getSource=lambda: bool(name), getName=lambda _: name or "FUN_0")

        program = Fields(
            getImageBase=lambda: Address(self.image.base + self.shift),
            getAddressFactory=lambda: Fields(getAddress=lambda text: Address(text, 16)),
            getFunctionManager=lambda: Fields(getFunctions=lambda _: map(function, self.functions)),
            getSymbolTable=lambda: Fields(
                getSymbols=lambda name: Fields(hasNext=lambda: name in self.names.values())
            ),
        )
        errors = "CancelledException", "DuplicateNameException", "InvalidInputException"
        return {
            "ghidra": Fields(),
            "ghidra.program.model.mem": Fields(MemoryAccessException=LookupError),
            "ghidra.program.model.symbol": Fields(SourceType=Fields(DEFAULT=False, ANALYSIS=True)),
            "ghidra.util.exception": Fields(**dict.fromkeys(errors, ArithmeticError)),
            "ghidra.ghidra_builtins": Fields(
                getCurrentProgram=lambda: program,
                getBytes=get_bytes,
                getFunctionAt=function,
                getFunctionContaining=function,
                disassemble=bool,
                createFunction=lambda address, _: self.functions.add(address),
                getSymbolAt=symbol,
                getPlateComment=self.comments.get,
                setPlateComment=self.comments.__setitem__,
                getScriptArgs=lambda: arguments,
                isRunningHeadless=lambda: True,
                println=print,
            ),
        }


class Ida(StandIn):
    def modules(self, arguments):
        bad = 2**64 - 1
        return {
            "ida_bytes": Fields(
                is_loaded=lambda at: bool(self.read(at, 1)),
                get_bytes=self.read,
                get_flags=self.names.get,
                has_name=bool,
            ),
            "ida_funcs": Fields(add_func=self.functions.add),
            "ida_idaapi": Fields(BADADDR=bad),
            "ida_kernwin": Fields(cvar=Fields(batch=True)),
            "ida_nalt": Fields(get_imagebase=lambda: self.image.base + self.shift),
            "ida_name": Fields(
                get_name=self.names.get,
                get_name_ea=lambda _, name: 0 if name in self.names.values() else bad,
                set_name=lambda at, name, _: self.set_name(at, name),
                SN_NOCHECK=1,
                SN_NOWARN=256,
            ),
            "idautils": Fields(Functions=lambda: sorted(self.functions)),
            "idc": Fields(
                ARGV=["script", *arguments],
                FUNCATTR_START=0,
                get_func_attr=lambda at, _: at if at in self.functions else bad,
                get_func_cmt=lambda at, _: self.comments.get(at, ""),
                set_func_cmt=lambda at, text, _: self.comment(at - self.shift, text),
            ),
        }


DISASSEMBLERS = {"radare2": Radare2, "ghidra": Ghidra, "ida": Ida}
