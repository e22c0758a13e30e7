"""Parse XML that may be hostile. Names come back in lower case, with no namespace."""

from xml.etree import ElementTree


def parse_xml(text: str) -> ElementTree.Element:
    if "<!ENTITY" in text:
        raise ValueError("entities are not expanded")
    try:
        root = ElementTree.fromstring(text.lstrip())
    except ElementTree.ParseError as error:
        raise ValueError("it is not XML") from error
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2].lower()
        element.attrib = {key.lower(): value for key, value in element.items()}
        element.text = (element.text or "").strip()
    return root
