"""The processors that can be read. The next is one more file, and a line here."""

from __future__ import annotations

from heedful.binary.formats.image import Image
from heedful.binary.processors.aarch64 import AArch64
from heedful.binary.processors.instructions import Processor
from heedful.binary.processors.x86 import X86
from heedful.binary.processors.x86_32 import X86In32Bits

PROCESSORS: dict[str, type[Processor]] = {"x86-64": X86, "x86": X86In32Bits, "aarch64": AArch64}


def processor_of(image: Image) -> Processor:
    return PROCESSORS[image.processor](image)
