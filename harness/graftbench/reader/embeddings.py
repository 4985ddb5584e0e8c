"""Embeddings by hashed words: texts that share words point the same way, and nothing more."""

import base64
import math
import re
import struct
from collections import Counter
from zlib import crc32

from graftbench.core.canonical import Json

DIMENSIONS = 128

_WORD = re.compile(r"\w+")


def vector(text: str) -> list[float]:
    """Of unit length, or all zero for a text with no word."""
    hashes = (crc32(word.encode()) for word in set(_WORD.findall(text.lower())))
    counts: Counter[int] = Counter()
    for hashed in hashes:
        # The sign makes words that collide cancel as often as they add up.
        counts[hashed % DIMENSIONS] += 1 if hashed >> 31 else -1
    length = math.sqrt(sum(count * count for count in counts.values())) or 1
    # Whole zeros and four decimals keep a journal of a thousand vectors a tree small.
    values: list[float] = [0] * DIMENSIONS
    for index, count in counts.items():
        values[index] = round(count / length, 4)
    return values


def encoded(values: list[float], encoding: Json) -> list[float] | str:
    if encoding == "base64":
        return base64.b64encode(struct.pack(f"<{len(values)}f", *values)).decode()
    return values
