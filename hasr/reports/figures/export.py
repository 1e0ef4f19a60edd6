"""A sheet as a file, or as SVG to put inside a page."""

import io
import threading
from xml.etree import ElementTree

from django.utils.safestring import SafeString, mark_safe

from hasr.reports.figures.lettering import POINTS_AN_INCH
from hasr.reports.figures.sheet import Drawing, Sheet

PNG_DPI = 300
# Without a date, the same results give the same bytes.
METADATA: dict[str, dict[str, None]] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}, "png": {}}

_drawing = threading.Lock()  # matplotlib shares its fonts between figures


def figure_file(draw: Drawing, footnote: str, format: str) -> bytes:
    return _drawn(draw, footnote, format)[1]


def inline_svg(draw: Drawing, footnote: str, description: str, *, links: bool) -> SafeString:
    """Styles become attributes, since the content security policy allows no inline style."""
    sheet, file = _drawn(draw, footnote, "svg")
    root = ElementTree.fromstring(file)
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
        attributes = {name.rpartition("}")[2]: value for name, value in element.items()}
        for declaration in filter(str.strip, attributes.pop("style", "").split(";")):
            name, _, value = declaration.partition(":")
            attributes[name.strip()] = value.strip()
        if element.tag == "g":
            attributes.pop("id", None)  # the same in every figure
        element.attrib = attributes
    for parent in (root, *root.findall("defs")):
        parent[:] = [child for child in parent if not child.tag.endswith(("metadata", "style"))]
    root.attrib = {"viewBox": root.attrib["viewBox"], "role": "group", "aria-label": description}
    for link in sheet.links:
        if links and link.url:
            # The table has the same links, without hundreds of stops for the Tab key.
            anchor = ElementTree.SubElement(root, "a", href=link.url, tabindex="-1")
            ElementTree.SubElement(anchor, "title").text = link.title
            box = (f"{POINTS_AN_INCH * inches:.2f}" for inches in link.box)
            ElementTree.SubElement(anchor, "rect", dict(zip(("x", "y", "width", "height"), box, strict=True)))
    return mark_safe(ElementTree.tostring(root, "unicode"))


def _drawn(draw: Drawing, footnote: str, format: str) -> tuple[Sheet, bytes]:
    file = io.BytesIO()
    with _drawing:
        sheet = Sheet()
        draw(sheet)
        sheet.note(footnote)
        sheet.finished().savefig(file, format=format, dpi=PNG_DPI, metadata=METADATA[format])
    return sheet, file.getvalue()
