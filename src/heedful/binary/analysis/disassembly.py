"""A program's instructions, decoded once where memory allows."""

from __future__ import annotations

from bisect import bisect_left, bisect_right

from heedful.binary.processors.instructions import Processor, Step

_MOST_KEPT = 1_000_000  # steps, of about 100 bytes each
_LONGEST = 15  # bytes of an instruction


class Disassembly:
    def __init__(self, processor: Processor) -> None:
        self._processor = processor
        self._data = processor.data_in_code()
        self._data_starts = sorted(self._data)
        self.data_ends = set(self._data.values())
        self._starts: list[int] = []
        self._kept: list[tuple[list[int], list[Step], int]] = []
        self._room = _MOST_KEPT

    def decode(self, start: int, end: int) -> tuple[list[int], list[Step]]:
        """The addresses and steps in a range, less the data that lies among them."""
        return self._recall(start, end, is_whole=True) or self._decode(start, end)

    def glance(self, start: int, size: int) -> tuple[list[int], list[Step], int]:
        """Some instructions, and the address of the next."""
        addresses, steps = self._recall(start, start + size) or self._decode(start, start + size)
        if len(addresses) > 1 and addresses[-1] + _LONGEST > start + size:  # it may be cut short
            last = bisect_left(addresses, max(start + 1, start + size - _LONGEST))
            return addresses[:last], steps[:last], addresses[last]
        index = bisect_right(self._starts, start) - 1
        is_kept = index >= 0 and start < self._kept[index][2] <= start + size
        return addresses, steps, self._kept[index][2] if is_kept else start + size

    def keep(self, start: int, end: int) -> tuple[list[int], list[Step]]:
        """Decodes a range, parts of which will be asked for again."""
        if found := self._recall(start, end, is_whole=True):
            return found
        addresses, steps = self._decode(start, end)
        if len(steps) <= self._room:
            self._room -= len(steps)
            index = bisect_right(self._starts, start)
            self._starts.insert(index, start)
            self._kept.insert(index, (addresses, steps, end))
        return addresses, steps

    def _recall(
        self, start: int, end: int, is_whole: bool = False
    ) -> tuple[list[int], list[Step]] | None:
        if (index := bisect_right(self._starts, start) - 1) < 0:
            return None
        addresses, steps, limit = self._kept[index]
        first = bisect_left(addresses, start)
        if addresses[first : first + 1] != [start] or (is_whole and end > limit):
            return None
        last = bisect_left(addresses, end, first)
        return addresses[first:last], steps[first:last]

    def _decode(self, start: int, end: int) -> tuple[list[int], list[Step]]:
        starts, addresses, steps = self._data_starts, [], []
        for data in starts[bisect_left(starts, start + 1) : bisect_left(starts, end)]:
            if data > start:
                more_addresses, more_steps = self._processor.decode(start, data)
                addresses += more_addresses
                steps += more_steps
            start = max(start, self._data[data])
        last = self._processor.decode(start, max(start, end))
        return (addresses + last[0], steps + last[1]) if steps else last
