"""Which texts of a drawing name rooms, as against dimensions, areas, codes and notes."""

import re
from collections import Counter
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from ....sim.base.arrays import Floats
from ..drawing import Label, Role

_NUMBER = r"\d+(?:[.,]\d+)*"
_LENGTH = rf"""{_NUMBER}\s*(?:mm|cm|m|['’′]\s*-?\s*\d*["”″]?|["”″])?"""
_AREA_UNIT = (
    r"(?:[mм]\s*\^?[2²]\^?|㎡|qm|mq|sq\.?\s*(?:m|ft|feet)\.?|s\.?f\.?|ft\s*[2²]|平方?米|帖)"
)
_MEASURE = re.compile(
    rf"""(?:\b(?:area|fläche|surface|superficie)\s*[:=]?\s*|\b\w{{1,3}}\s*[:=]\s*)?
        {_NUMBER}\s*{_AREA_UNIT}(?![a-z])
    | {_LENGTH}\s*[x×]\s*{_LENGTH}
    | (?:\b(?:ffl|okff?|ngf|el)\.?\s*)?(?:[±+]|(?<!\w)-)\s*\d+[.,]\d+\s*m?\b
    | \b\w+\s*(?:=|:\s*(?=\d+[.,]\d)).*
    | {_NUMBER}\s*(?:(?:mm|cm|m)\b|%|°|['’′]\s*-?\s*\d*["”″]?|["”″])
    | \b1\s*:\s*\d+""",
    re.IGNORECASE | re.VERBOSE,
)
_NOTE = re.compile(
    r"\b(?:notes?|see|refer|verify|provide|install|typ|min|max|scale|detail|shall|to be|do not"
    r"|n\.?t\.?s|hinweis|siehe|maßstab|voir|nota|échelle|escala|floor plan|grundriss|slope)\b"
    r"|^(?:up|dn|down|north|n)$|@|:$",
    re.IGNORECASE,
)
_WORD = re.compile(r"[^\W\d_]\.?[^\W\d_]|[\u2e80-\ud7a3]")  # two letters, or an East Asian sign
_CODE = re.compile(r"[A-Za-z]{0,3}[-. ]?\d{1,4}(?:[-./]\d{1,3})*[A-Za-z]?")
_SIZE_CODE = re.compile(r"\d{4,5} [A-Z. ]+")  # of an American door or window, such as 6068 S.G.D.
_LIKE_A_MEASURE = re.compile(r"\d\d[05]0|\d+\.\d*0|\d+\.\d|\d\d+\.\d+")  # 3600, 3.60, 3.6, 24.53
_DECIMAL = re.compile(r"\d+[.,]\d+")
_PUNCTUATION = " \t-–—,;/|"
_MOST_WORDS = 6
_LONGEST_NAME = 60
_LINE_SPACING = 2.2  # the most, in heights of a letter
_LETTER_WIDTH = 0.9  # likewise
_SAME_HEIGHT = 0.08  # as a share
_MOST_TEXTS = 300  # in one space; any more are the smallest, and name nothing
_NAMES_APART_M = 1.5  # names that are closer share one room
_NOTE_WEIGHT = 0.5


class RoomName(NamedTuple):
    """A text that may name a room.

    Attributes:
        text: The name, on one line.
        xy: (2,) Where it stands, in metres.
        label: Its first line, as drawn.
    """

    text: str
    xy: Floats
    label: Label


def may_name_room(label: Label) -> bool:
    """Whether its layer and its block leave that open."""
    return label.role in (Role.UNKNOWN, Role.ROOM, Role.NOTE) and label.height_m > 0


def is_code(text: str) -> bool:
    """Whether a text is like the number of a room, or of a door."""
    return bool(_CODE.fullmatch(text))


def choose_names(labels_by_space: list[list[Label]]) -> list[list[RoomName]]:
    """The names in each space: none, one, or those of the parts of an open plan.

    Words beat numbers. A layer that is named for rooms is preferred, then the layer that has names
    in most spaces, and then the tallest text.
    """
    candidates = [_candidates(labels) for labels in labels_by_space]
    spaces_by_layer = Counter(
        layer for names in candidates for layer in {name.label.layer for name in names}
    )

    def rank(name: RoomName) -> tuple[bool, bool, float]:
        weight = _NOTE_WEIGHT if name.label.role is Role.NOTE else 1
        spread = weight * spaces_by_layer[name.label.layer]
        return name.label.role is Role.ROOM, not is_code(name.text), spread

    chosen = []
    for names in candidates:
        best_rank = max(map(rank, names), default=None)
        best = [name for name in names if rank(name) == best_rank]
        tallest_m = max((name.label.height_m for name in best), default=0)
        best = [name for name in best if name.label.height_m >= (1 - _SAME_HEIGHT) * tallest_m]
        chosen.append(_far_apart(best))
    return chosen


def _candidates(labels: list[Label]) -> list[RoomName]:
    tallest = sorted(labels, key=lambda label: -label.height_m)[:_MOST_TEXTS]
    names = []
    for paragraph in _paragraphs(tallest):
        lines = [line for label in paragraph for line in label.text.splitlines() if line.strip()]
        text = _name_in(lines)
        if text and (paragraph[0].role is Role.ROOM or not _LIKE_A_MEASURE.fullmatch(text)):
            names.append(RoomName(text, paragraph[0].xy, paragraph[0]))
    return names


def _paragraphs(labels: list[Label]) -> list[list[Label]]:
    """Texts that stand one under another, each from the top down."""
    paragraphs: list[list[Label]] = []
    for label in sorted(labels, key=lambda label: -(label.xy @ label.up_m) / label.height_m):
        above = next((each for each in paragraphs if _continues(each[-1], label)), None)
        if above:
            above.append(label)
        else:
            paragraphs.append([label])
    return paragraphs


def _continues(upper: Label, lower: Label) -> bool:
    """A room's number may be of another size than its name."""
    if upper.layer != lower.layer:
        return False
    is_same_size = abs(lower.height_m / upper.height_m - 1) <= _SAME_HEIGHT
    if not (is_same_size or is_code(upper.text) or is_code(lower.text)):
        return False
    # In heights of a letter: the real part runs up the page, and the other along the line.
    taller = max(upper, lower, key=lambda label: label.height_m)
    offset = complex(*(lower.xy - upper.xy)) / complex(*taller.up_m)
    half_width = _LETTER_WIDTH * max(len(upper.text), len(lower.text)) / 2
    return -_LINE_SPACING <= offset.real < 0 and abs(offset.imag) <= half_width


def _name_in(lines: list[str]) -> str:
    """The lines up to the first note, or the first measure after a name; or "" if that is none."""
    kept: list[str] = []
    for line in takewhile(lambda line: not _NOTE.search(line.strip()), lines):
        line = " ".join(line.split())
        name, *after_measure = _MEASURE.split(line, maxsplit=1)
        name = name.rstrip(f"{_PUNCTUATION}([").lstrip(_PUNCTUATION)
        if after_measure and _WORD.search(after_measure[0]):
            break  # a measure in the middle of a sentence
        is_area = bool(kept and _DECIMAL.fullmatch(name) and not re.search(r"[.,]0\d$", name))
        if not is_area and not _SIZE_CODE.fullmatch(name) and (_WORD.search(name) or is_code(name)):
            kept.append(name)
        if kept and (after_measure or is_area):
            break
    text = " ".join(kept)
    return text if len(text.split()) <= _MOST_WORDS and len(text) <= _LONGEST_NAME else ""


def _far_apart(names: list[RoomName]) -> list[RoomName]:
    """Less those that repeat an earlier name or crowd it. Several numbers are no names at all."""
    if len({name.text for name in names if is_code(name.text)}) > 1 and not any(
        name.label.role is Role.ROOM for name in names
    ):
        return []
    kept: list[RoomName] = []
    for name in names:
        if all(
            name.text != other.text and np.hypot(*(name.xy - other.xy)) >= _NAMES_APART_M
            for other in kept
        ):
            kept.append(name)
    return kept
