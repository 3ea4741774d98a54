"""A table from a CSV, a gzipped CSV or a sheet of a workbook."""

import csv
import gzip
import io
import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path

from ...sim.data.tables import MAX_TABLE_MB, Table, folded
from ...sim.data.text import decode, read_bytes
from ...sim.errors import InputError, check_limit, suggestion

_MAX_UNPACKED_MB = 500


def open_table(
    path: Path, wanted: Sequence[str], sheet: str | None = None, header: bool = True
) -> Table:
    raw = read_bytes(path, MAX_TABLE_MB)
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        return Table(path, wanted, _sheet_text(raw, path, sheet), header)
    raw = _unzipped(raw, path) if path.suffix.lower() == ".gz" else raw
    return Table(path, wanted, decode(raw, path), header)


def _unzipped(raw: bytes, path: Path) -> bytes:
    try:
        raw = gzip.GzipFile(fileobj=io.BytesIO(raw)).read((_MAX_UNPACKED_MB + 1) * 10**6)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{path}: not a whole gzip file. Fetch it again.") from error
    check_limit(len(raw) / 1e6, _MAX_UNPACKED_MB, f"MB or more in {path}", "Unpack it first.")
    return raw


def _sheet_text(raw: bytes, path: Path, sheet: str | None) -> str:
    from openpyxl import load_workbook

    try:
        size = sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(raw)).infolist())
        check_limit(size / 1e6, _MAX_UNPACKED_MB, f"MB in {path}", "Save the sheet as CSV.")
        book = load_workbook(io.BytesIO(raw), read_only=True, data_only=True)
        found = [name for name in book.sheetnames if not sheet or folded(name) == folded(sheet)]
        if len(found) != 1:
            hint = suggestion(sheet or "", book.sheetnames)
            raise InputError(f"{path}: name one of its sheets with --sheet. {hint}")
        text = io.StringIO()
        csv.writer(text, delimiter=";").writerows(book[found[0]].iter_rows(values_only=True))
    except InputError:
        raise
    except Exception as error:  # openpyxl has no error of its own
        raise InputError(f"{path}: not a readable workbook. Save the sheet as CSV.") from error
    return text.getvalue()
