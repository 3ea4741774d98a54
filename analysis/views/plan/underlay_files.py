"""Reading the file of `floor.underlay`: a picture, a page of a PDF, or a drawing that is traced."""

import io
from pathlib import Path
from threading import Lock

import pypdfium2
from PIL import Image, ImageOps

from ....scenarios.plans.drawing import Drawing
from ....scenarios.plans.importing import read_drawing
from ....scenarios.plans.spec import AmbiguousPlanError
from ....sim.base.errors import InputError, check_limit

MAX_MEGAPIXELS = 80  # an A0 sheet at 200 dots an inch has 62
_LONGEST_SIDE_PX = 5000  # browsers pan a larger picture in jerks
_PDFIUM = Lock()  # it must not be entered by two threads


def open_sheet(content: bytes, name: str, page: int) -> tuple[Image.Image, int]:
    """The picture in a PNG or JPEG file or on a PDF's page, and the file's number of pages.

    Raises:
        InputError: If it cannot be read, is too large, or has no such page.
    """
    try:
        if Path(name).suffix.lower() == ".pdf":
            return _render_pdf(content, page, name)
        return _open_picture(content), 1
    except (OSError, pypdfium2.PdfiumError, Image.DecompressionBombError) as error:
        message = f"{name} is damaged, locked, too large or of another kind. Export it again."
        raise InputError(message) from error


def trace_drawing(path: Path) -> tuple[Drawing, bool]:
    """A DXF drawing, and whether it is to scale. It need not be, since the user can scale it.

    Raises:
        InputError: If it cannot be read.
    """
    is_to_scale = True
    try:
        drawing = read_drawing({"plan": str(path)})
    except AmbiguousPlanError as error:
        if error.key[-1] != "unit":
            raise
        drawing = read_drawing({"plan": str(path), "unit": error.guess})
        is_to_scale = False
    assert drawing
    return drawing, is_to_scale


def _open_picture(content: bytes) -> Image.Image:
    picture = Image.open(io.BytesIO(content), formats=["PNG", "JPEG"])
    megapixels = picture.width * picture.height / 1e6
    check_limit(megapixels, MAX_MEGAPIXELS, "megapixels", "Save the picture smaller.")
    if picture.mode == "I;16":  # a plain conversion would make all but the blackest white
        picture = picture.point(lambda grey: grey / 256)
    upright = ImageOps.exif_transpose(picture).convert("RGBA")
    upright.thumbnail((_LONGEST_SIDE_PX, _LONGEST_SIDE_PX))
    return upright


def _render_pdf(content: bytes, page: int, name: str) -> tuple[Image.Image, int]:
    with _PDFIUM:
        document = pypdfium2.PdfDocument(content)
        try:
            if not 1 <= page <= len(document):
                raise InputError(f"{name} has no page {page}. Its last is {len(document)}.")
            sheet = document[page - 1]
            bitmap = sheet.render(scale=_LONGEST_SIDE_PX / max(sheet.get_size()))
            return bitmap.to_pil().copy(), len(document)
        finally:
            document.close()
