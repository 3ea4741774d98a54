"""Changing a YAML file's data while keeping its comments, and every line that need not change.

A parser that writes a document out again also reflows it, and loses the comments of deleted
entries. So the text is spliced at the places that the parser's events give.
"""

import io
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import zip_longest
from typing import Any, NamedTuple

from ruamel.yaml import YAML, events

from ...sim.base.errors import InputError
from ...sim.base.yaml_file import dump, parse

_COMMENT = re.compile(r"#.*")
_ABSENT = object()
_REMEMBERED_WORDS = 256  # a few keys and materials make up most of a floor


@dataclass
class _Node:
    """Where a value stands in the text. A mapping's children are its keys and values in turn."""

    event: Any
    start: int
    end: int
    children: list["_Node"] = field(default_factory=list)

    @property
    def is_block(self) -> bool:
        return bool(self.children) and not self.event.flow_style

    def leaves(self) -> Iterator["_Node"]:
        if not isinstance(self.event, events.CollectionStartEvent):
            yield self
        for child in self.children:
            yield from child.leaves()


class _Splice(NamedTuple):
    """The text that takes the place of that from `start` to `end`."""

    start: int
    end: int
    text: str


def patch_yaml(text: str, data: dict[str, Any], name: str) -> str:
    """The text, changed as little as it takes to hold `data`.

    Args:
        text: A mapping in YAML, or only comments.
        data: Plain data, with its keys in lower case.
        name: What errors call the file.

    Raises:
        InputError: If the result would not read back as `data`.
    """
    newline = "\r\n" if "\r\n" in text else "\n"
    text = text.replace("\r\n", "\n")
    if text and not text.endswith("\n"):
        text += "\n"
    # A change to a value that an alias repeats would change the repeat too.
    for prepare in (str, _spell_out_aliases):
        with suppress(InputError):
            patched = _patch(prepare(text), data, name)
            if (parse(patched, name).data or {}) == data:
                return patched.replace("\n", newline)
    raise InputError(f"{name} uses YAML that cannot be changed in place. Write it more plainly.")


def _patch(text: str, data: dict[str, Any], name: str) -> str:
    old = parse(text, name).data
    if old is None:
        return text + (_block_lines(data, 0) if data else "")
    return _apply(text, list(_Patcher(text).changes(_read_nodes(text), old, data)))


def _spell_out_aliases(text: str) -> str:
    root = _read_nodes(text)
    yaml = YAML(typ="safe", pure=True)
    yaml.compose(text)
    splices = []
    for leaf in root.leaves():
        if isinstance(leaf.event, events.AliasEvent):
            value = yaml.constructor.construct_document(yaml.composer.anchors[leaf.event.anchor])
            splices.append(_Splice(leaf.start, leaf.end, _inline(value)))
    return _apply(text, splices)


def _apply(text: str, splices: list[_Splice]) -> str:
    pieces = []
    done = 0
    for splice in sorted(splices, key=lambda splice: (splice.start, splice.end)):
        pieces += [text[done : splice.start], splice.text]
        done = splice.end
    return "".join([*pieces, text[done:]])


def _read_nodes(text: str) -> _Node:
    stack = [_Node(None, 0, 0)]
    for event in YAML(typ="safe", pure=True).parse(text):
        if isinstance(event, events.NodeEvent):
            node = _Node(event, event.start_mark.index, event.end_mark.index)
            stack[-1].children.append(node)
            if isinstance(event, events.CollectionStartEvent):
                stack.append(node)
        elif isinstance(event, events.CollectionEndEvent):
            node = stack.pop()
            # A block's own end lies past the comments that follow it.
            node.end = node.children[-1].end if node.is_block else event.end_mark.index
    return stack[0].children[0]


class _Patcher:
    """Finds the splices that turn one value of a text into another."""

    def __init__(self, text: str) -> None:
        self._text = text

    def changes(self, node: _Node, old: Any, new: Any) -> Iterator[_Splice]:
        """The splices within `node`, which holds `old`."""
        if old == new:
            return
        if not self._can_descend(node, old, new):
            yield self._replace(node, node.start, node.end, _inline(new))
        elif isinstance(new, dict):
            yield from self._change_mapping(node, old, new)
        else:
            yield from self._change_list(node, old, new)

    def _can_descend(self, node: _Node, old: Any, new: Any) -> bool:
        """Whether the collection can stay, while entries of it change."""
        if not (node.children and new and type(old) is type(new)):
            return False
        if isinstance(new, list):
            return node.is_block or len(old) == len(new)
        pairs = _pairs(node)
        removed = old.keys() - new.keys()
        if not node.is_block:
            return not removed
        return all(key in pairs and self._starts_line(pairs[key][0]) for key in removed)

    def _change_mapping(self, node: _Node, old: Any, new: Any) -> Iterator[_Splice]:
        pairs = _pairs(node)
        for name, (key, value) in pairs.items():
            if name not in old or old[name] == new.get(name, _ABSENT):
                continue
            if name not in new:
                yield self._delete_lines(node, key.start, value.end)
            elif self._can_descend(value, old[name], new[name]):
                yield from self.changes(value, old[name], new[name])
            elif node.is_block:
                entry = _block_lines({name: new[name]}, self._column(key.start))
                end = max(value.end, self._text.index(":", key.end) + 1)
                yield self._replace(node, key.start, end, entry.strip())
            else:
                yield from self.changes(value, old[name], new[name])
        added = {
            name: value
            for name, value in new.items()
            if name not in pairs and value != old.get(name, _ABSENT)
        }
        if added and node.is_block:
            end = self._line_end(node.end)
            yield _Splice(end, end, _block_lines(added, self._column(node.children[0].start)))
        elif added:
            end = node.children[-1].end
            yield _Splice(end, end, f", {_inline(added)[1:-1]}")

    def _change_list(self, node: _Node, old: Any, new: Any) -> Iterator[_Splice]:
        if not node.is_block:
            for child, before, after in zip(node.children, old, new, strict=True):
                yield from self.changes(child, before, after)
            return
        dashes = self._dashes(node)
        end = self._line_start(dashes[0])
        for index, entry in _align(old, new):
            if index is None:
                yield _Splice(end, end, _entry_lines(entry, self._column(dashes[0])))
                continue
            child = node.children[index]
            end = self._line_end(child.end)
            if entry is _ABSENT:
                yield self._delete_lines(child, dashes[index], child.end)
            elif _has_floor(entry) and not _has_floor(old[index]) and not child.is_block:
                yield self._delete_lines(child, dashes[index], child.end)
                yield _Splice(end, end, _entry_lines(entry, self._column(dashes[0])))
            else:
                yield from self.changes(child, old[index], entry)

    def _dashes(self, node: _Node) -> list[int]:
        """Where the dash of each entry of a block list stands."""
        dash = re.compile(r"^ *(-)(?=\s)", re.MULTILINE)
        starts = [self._line_start(node.start), *(child.end for child in node.children[:-1])]
        found = [dash.search(self._text, start) for start in starts]
        return [match.start(1) if match else node.start for match in found]

    def _replace(self, node: _Node, start: int, end: int, text: str) -> _Splice:
        """Comments within the old text follow the new, each on a line of its own."""
        indent = " " * self._column(start)
        comments = self._comments(node, start, end)
        if comments:
            text += "".join(f"\n{indent}{comment}" for comment in comments) + f"\n{indent}"
        elif self._text[end - 1] == "\n":  # a block of text takes its line break with it
            text += "\n"
        return _Splice(start, end, text)

    def _delete_lines(self, node: _Node, start: int, end: int) -> _Splice:
        indent = " " * self._column(start)
        start = self._line_start(start)
        end = self._line_end(end)
        comments = self._comments(node, start, end)
        return _Splice(start, end, "".join(f"{indent}{comment}\n" for comment in comments))

    def _comments(self, node: _Node, start: int, end: int) -> list[str]:
        """Those between two places. A # within one of the node's values starts none."""
        comments = []
        for leaf in node.leaves():
            if start <= leaf.start < end:
                comments += _COMMENT.findall(self._text, start, leaf.start)
                start = leaf.end
        return comments + _COMMENT.findall(self._text, start, end)

    def _starts_line(self, node: _Node) -> bool:
        return not self._text[self._line_start(node.start) : node.start].strip()

    def _line_start(self, index: int) -> int:
        return self._text.rfind("\n", 0, index) + 1

    def _line_end(self, end: int) -> int:
        """Just past the break of the line in which something ends."""
        return self._text.index("\n", end - 1) + 1

    def _column(self, index: int) -> int:
        return index - self._line_start(index)


def _pairs(node: _Node) -> dict[str, tuple[_Node, _Node]]:
    """The key and the value of each entry of a mapping, by the key's text in lower case."""
    pairs = zip(node.children[::2], node.children[1::2], strict=True)
    return {str(getattr(key.event, "value", "")).lower(): (key, value) for key, value in pairs}


def _align(old: list[Any], new: list[Any]) -> Iterator[tuple[int | None, Any]]:
    """In order, each old entry's index with what becomes of it, and None with each added entry."""
    matcher = SequenceMatcher(None, [*map(_identity, old)], [*map(_identity, new)], autojunk=False)
    for _, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        indices = range(old_start, old_end)
        for index, entry in zip_longest(indices, new[new_start:new_end], fillvalue=_ABSENT):
            yield (index if isinstance(index, int) else None), entry


def _identity(entry: Any) -> str:
    """A named entry stays itself when it changes, so that its comment stays with it."""
    if isinstance(entry, dict) and "name" in entry:
        return str(entry["name"])
    if isinstance(entry, dict):
        return _inline({key: entry[key] for key in sorted(entry, key=str)})
    return _inline(entry)


def _inline(value: Any) -> str:
    """A value on one line, however long, and with 6 for 6.0 as a person would type it."""
    match value:
        case dict():
            return f"{{{', '.join(_inline_pair(*pair) for pair in value.items())}}}"
        case list():
            return f"[{', '.join(map(_inline, value))}]"
        case float() if value.is_integer():
            return str(int(value))
        case bool() | int() | float() | None:
            return json.dumps(value)
    return _inline_text(str(value))


def _inline_pair(key: Any, value: Any) -> str:
    return f"{_inline(key)}: {_inline(value)}"


@lru_cache(maxsize=_REMEMBERED_WORDS)
def _inline_text(text: str) -> str:
    """In quotes only where YAML needs them."""
    is_plain = dump({"key": [text]}) == f"key: [{text}]\n"
    return text if is_plain else json.dumps(text, ensure_ascii=False)


def _block_lines(entries: dict[str, Any], column: int) -> str:
    """Entries of a block mapping. Floors, and lists of things, take a line for each part."""
    indent = " " * column
    lines = io.StringIO()
    for key, value in entries.items():
        if value and key == "floor":
            lines.write(f"{indent}{key}:\n{_block_lines(value, column + 2)}")
        elif value and isinstance(value, list) and isinstance(value[0], dict):
            lines.write(f"{indent}{key}:\n")
            lines.writelines(_entry_lines(entry, column + 2) for entry in value)
        else:
            lines.write(f"{indent}{_inline_pair(key, value)}\n")
    return lines.getvalue()


def _has_floor(entry: Any) -> bool:
    return isinstance(entry, dict) and "floor" in entry


def _entry_lines(entry: Any, column: int) -> str:
    """One entry of a block list."""
    dash = f"{' ' * column}- "
    if _has_floor(entry):
        return dash + _block_lines(entry, len(dash)).lstrip()
    return f"{dash}{_inline(entry)}\n"
