"""Python's rows and tables, laid out as spf_row. What their names and cells mean is the library's to say."""

import ctypes
import datetime
import functools
import math
import re
import struct
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from ._files import Array
from ._library import Error, Row, Vector, encode

ROW, VECTOR = np.dtype(Row), np.dtype(Vector)
_DATES = (datetime.date, np.datetime64)
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")


class Header:
    """The places, among a row's keys, of the values that the library uses and of the date."""

    def __init__(self, keys: Sequence[Any], uses: Callable[[bytes], bool]) -> None:
        names = {i: encode(str(key)) for i, key in enumerate(keys)}
        self.used = [i for i, name in names.items() if uses(name)]
        self.names = (ctypes.c_char_p * len(self.used))(*(names[i] for i in self.used))
        dates = (i for i, name in names.items() if name.strip().lower() in (b"date", b"time", b"index"))
        self.dates = [i for i in dates if i not in self.used]


class One:
    """The memory of a single row, which each step fills anew."""

    def __init__(self, header: Header, by_name: bool) -> None:
        count = len(header.used)
        self.header, self.values, self.texts = header, (ctypes.c_double * count)(), (ctypes.c_char_p * count)()
        self.row = Row(ctypes.addressof(self.values), count, names=ctypes.addressof(header.names) if by_name else None)
        self.pointer = ctypes.byref(self.row)
        self.pack = functools.partial(struct.Struct(f"{count}d").pack_into, self.values, 0)
        self.date = b""

    def fill(self, cells: Sequence[Any]) -> None:
        try:
            self.pack(*cells)
            self.row.texts = None
        except struct.error:
            self.values[:], self.texts[:] = map(list, zip(*map(_cell, cells), strict=True))
            self.row.texts = ctypes.addressof(self.texts)

    def stamp(self, date: str) -> None:
        self.date = encode(date)
        self.row.date = ctypes.c_void_p.from_buffer(ctypes.c_char_p(self.date))


class Measurements:
    """The memory of one row's measured states."""

    def __init__(self, sizes: Sequence[tuple[str, int]]) -> None:
        self.names = [ctypes.create_string_buffer(encode(name)) for name, _ in sizes]
        self.values = [np.empty(size) for _, size in sizes]
        parts = zip(self.names, self.values, strict=True)
        self.vectors = (Vector * len(sizes))(*(Vector(ctypes.addressof(n), v.ctypes.data, v.size) for n, v in parts))


class Many:
    """An array of spf_row, with all that it points to."""

    def __init__(self, header: Header, columns: Sequence[Array], count: int) -> None:
        self.rows, self.kept = np.zeros(count, ROW), list[Any]()
        values, texts = np.zeros((count, len(columns))), np.zeros((count, len(columns)), np.uintp)
        for i, column in enumerate(columns):
            if column.dtype.kind in "biuf":
                values[:, i] = column
            elif count:
                values[:, i], cells = zip(*map(_cell, column), strict=True)
                texts[:, i] = self._texts(cells)
        self.rows["values"], self.rows["texts"] = self._addresses(values), self._addresses(texts)
        self.rows["names"], self.rows["count"] = ctypes.addressof(header.names), len(columns)
        self.kept.append(header)

    def stamp(self, dates: Sequence[str]) -> None:
        self.rows["date"] = self._texts([encode(date) for date in self._one_each("time", dates)])

    def measure(self, states: Mapping[str, Any]) -> None:
        vectors = np.zeros((len(self.rows), len(states)), VECTOR)
        for i, (name, given) in enumerate(states.items()):
            values = np.array(self._one_each(name, np.atleast_1d(unmasked(given))), float, order="C")
            vectors["name"][:, i], vectors["values"][:, i] = self._texts([encode(name)]), self._addresses(values)
            vectors["size"][:, i] = math.prod(values.shape[1:])
        self.rows["states"], self.rows["state_count"] = self._addresses(vectors), len(states)

    def _one_each(self, name: str, values: Any) -> Any:
        if len(values) != len(self.rows):
            raise Error(f"{name} has {len(values)} entries, but there are {len(self.rows)} rows; give one for each")
        return values

    def _addresses(self, array: Array) -> Array:
        self.kept.append(array)
        return array.ctypes.data + array.strides[0] * np.arange(len(array))

    def _texts(self, texts: Sequence[bytes | None]) -> Array:
        self.kept.append(pointers := (ctypes.c_char_p * len(texts))(*texts))
        return np.frombuffer(pointers, np.uintp)


def _cell(value: Any) -> tuple[float, bytes | None]:
    """Return a cell as a number, or else as text."""
    if value is None or value is getattr(sys.modules.get("pandas"), "NA", None):
        return math.nan, None
    if isinstance(value, bytes):
        value = value.decode(errors="surrogateescape")
    if not isinstance(value, str):
        try:
            return float(value), None
        except (TypeError, ValueError, OverflowError):
            pass
    return math.nan, encode(str(value))


def iso(time: Any) -> str:
    """Return a date as text. Midnight without a zone is the bare day, as in a file of days."""
    if hasattr(time, "start_time"):  # a period of pandas
        time = time.start_time
    text = time.isoformat() if isinstance(time, datetime.date) else str(time)
    return text[:10] if text[10:].rstrip("0.") == "T00:00:" else text


def is_date(value: Any) -> bool:
    if isinstance(value, str):
        return _ISO_DATE.match(value) is not None
    return isinstance(value, _DATES) or hasattr(value, "start_time")


def unmasked(values: Any) -> Array:
    """Return an array, with None for what is masked."""
    return np.array(values.tolist(), object) if isinstance(values, np.ma.MaskedArray) else np.asarray(values)
