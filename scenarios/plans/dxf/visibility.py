"""Which entities of a drawing are shown, by the rules of CAD programs.

* An entity that is flagged invisible is hidden, as are the unused states of a dynamic block.
* A layer that is off, or is not plotted, hides what is on it. A frozen layer also hides the whole
  of every block that is inserted on it.
* In a block, layer 0 stands for the layer on which the block is inserted.
* The layers of an xref are named `xref|layer`, and the host may override their states.
* An xref that is overlaid, not attached, is shown only in the drawing that overlays it.
"""

from enum import Enum
from functools import cache
from typing import Any, NamedTuple

from ezdxf.entities.dxfentity import DXFTagStorage

from ....sim.base.errors import check_limit
from ..layers import is_ignored
from ..spec import PlanSpec
from .documents import FEWER_ENTITIES, MAX_ENTITIES, DxfFile, DxfFiles
from .entities import ANNOTATIONS, type_of

_NEVER_PLOTTED = "defpoints"


class Block(NamedTuple):
    """A block's definition, or the model space of a drawing."""

    file: DxfFile
    name: str

    @staticmethod
    def model_space(file: DxfFile) -> "Block":
        """What a drawing holds outside any block or sheet."""
        return Block(file, file.document.modelspace().block_record.dxf.name)

    @property
    def layout(self) -> Any:
        """ezdxf's container of the entities."""
        return self.file.document.blocks.get(self.name)


class Member(NamedTuple):
    """An entity of a block that may be shown.

    Attributes:
        entity: ezdxf's.
        type: Such as "LINE".
        layer: Its layer, or None if it takes that of the block's reference.
        inserts: What it shows, if it is a block reference.
        is_on: False for a reference on a layer that is off, which hides its block's layer 0.
    """

    entity: Any
    type: str
    layer: str | None
    inserts: Block | None = None
    is_on: bool = True


class _State(Enum):
    ON = "on"
    OFF = "off"
    FROZEN = "frozen"


class _Layer(NamedTuple):
    name: str
    state: _State


class Visibility:
    """What each block of a plan shows. The attributes fill as `members` is asked.

    Attributes:
        model: The host's model space.
        members: Gives a block's `Member`s, without annotations or whatever `ignore` names.
        hidden_layers: The layers whose state has hidden something.
        missing: By name, each block that is shown but not to be found, and its file if it has one.
        names: Every name that `ignore` could have matched.
    """

    def __init__(self, files: DxfFiles, spec: PlanSpec) -> None:
        self._files = files
        self._spec = spec
        self._named_in_full = {name.casefold() for name in spec.layers or ()}
        self._layer = cache(self._find_layer)
        self._is_ignored = cache(self._check_ignored)
        self._visited = 0
        host = files.host.document
        self.model = Block.model_space(files.host)
        self.members = cache(self._find_members)
        self.hidden_layers: set[str] = set()
        self.missing: dict[str, str] = {}
        self.names = {layer.dxf.name for layer in host.layers} | {each.name for each in host.blocks}

    def _find_members(self, block: Block) -> list[Member]:
        self._visited += len(block.layout)
        check_limit(self._visited, MAX_ENTITIES, f"entities in {self._spec.plan}", FEWER_ENTITIES)
        members = (self._member(entity, block) for entity in block.layout)
        return [member for member in members if member is not None]

    def attributes(self, insert: Member, block: Block) -> list[Member]:
        """The attributes that a reference in this block shows. They are in the block's frame."""
        members = (self._member(attribute, block) for attribute in insert.entity.attribs)
        return [member for member in members if member is not None]

    def _member(self, entity: Any, block: Block) -> Member | None:
        entity_type = type_of(entity)
        if self._is_ignored(entity_type) or entity_type in ANNOTATIONS:
            return None
        # ezdxf keeps an entity that it does not know as raw tags.
        common = entity.graphic_properties() if isinstance(entity, DXFTagStorage) else entity.dxf
        if common.get("invisible", 0):
            return None
        layer_name = common.get("layer", "0")
        if layer_name == "0" and block != self.model:
            layer_name, state = None, _State.ON
        else:
            layer_name, state = self._layer(block.file, layer_name)
        if entity_type != "INSERT":
            return Member(entity, entity_type, layer_name) if state is _State.ON else None
        if state is _State.FROZEN or self._is_ignored(entity.dxf.name):
            return None
        inserts = self._inserted_block(block.file, entity.dxf.name)
        if inserts is None:
            return None
        return Member(entity, entity_type, layer_name, inserts, is_on=state is _State.ON)

    def _inserted_block(self, file: DxfFile, name: str) -> Block | None:
        definition = file.document.blocks.get(name)
        if definition is None or definition.block is None:
            self.missing[name] = ""
            return None
        is_overlay = definition.block.is_xref_overlay
        if len(definition) or not (definition.block.is_xref or is_overlay):
            return Block(file, definition.name)
        if is_overlay and file.xref_name:
            return None
        xref = self._files.xref(file, definition)
        if xref is None:
            self.missing[definition.name] = definition.block.dxf.xref_path or definition.name
            return None
        return Block.model_space(xref)

    def _find_layer(self, file: DxfFile, name: str) -> _Layer:
        entry = _table_entry(file, name)
        name = name if entry is None else entry.dxf.name  # entities may spell it in another case
        if file.xref_name and name.casefold() != _NEVER_PLOTTED:
            name = f"{file.xref_name}|{name}"
            entry = _table_entry(self._files.host, name) or entry
        if self._is_ignored(name):
            return _Layer(name, _State.FROZEN)
        state = _state_of(name, entry)
        if state is _State.ON or name.casefold() in self._named_in_full:
            return _Layer(name, _State.ON)
        self.hidden_layers.add(name)
        return _Layer(name, state)

    def _check_ignored(self, name: str) -> bool:
        self.names.add(name)
        return is_ignored(name, self._spec)


def _table_entry(file: DxfFile, name: str) -> Any:
    layers = file.document.layers
    return layers.get(name) if layers.has_entry(name) else None


def _state_of(name: str, entry: Any) -> _State:
    if entry is None:
        return _State.ON
    if entry.is_frozen():
        return _State.FROZEN
    if entry.is_off() or not entry.dxf.plot or name.casefold() == _NEVER_PLOTTED:
        return _State.OFF
    return _State.ON
