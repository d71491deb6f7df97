"""Telling a site's furniture (menus, banners, feedback forms) from a page's content.

A name is never enough: `has-sidebar` wraps whole pages and `cost-share` heads a fee table. An element goes only if
what it holds agrees with what it is called.
"""

import re

from curation.extraction.tree import Node


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{pattern})\b")


_MENU = _words(
    r"\w*nav|nav(?:bar|igation|list)s?|\w*menus?|side ?bar|sidenav|toc|table of contents|pager|pagination"
    r"|left (?:col|column|rail|panel|side)|quick ?launch|jump ?links"
)
_TOOL = _words(
    r"bread ?crumbs?|crumbs?|skip\w*|share|sharing|sharethis|addthis|addtoany|social|toolbar|print|translate"
    r"|(?:page|site) (?:tools|options|actions|utilities)|language (?:switcher|selector|toggle)|gtranslate"
    r"|(?:back|return|scroll) ?to ?top|(?:font|text) resizer?|readspeaker|rsbtn|search"
)
_FORM = _words(
    r"feedback|survey|rating|helpful|useful|newsletter|subscribe|subscription|sign ?up|search|report (?:a )?problem"
)
_BRAND = _words(r"site (?:name|slogan|branding|logo)|slogan|tagline")
_CONSENT = _words(r"cookies?|consent|gdpr|onetrust")
_SITE_PART = _words(r"(?:site|global|main|gov|usa|mega) ?(?:header|footer|banner)|masthead|colophon")
_FRAME = _words(r"\w*header|\w*footer|foot|top ?bar|copyright|banner")
_STATE = re.compile(r"(?:has|with|without|no|not|is|js has|d|hidden|hide|show|visible)\b|print (?:hid|only|no)")
_DIALOG = re.compile(r"\b(?:modal|dialog|popup)(?: \||$)")
_DISCLOSURE = _words(r"tabs?|tablist|accordion|collapse|steps?")
_ICON = _words(r"material (?:icons|symbols)")
_FOR_SCREEN_READERS = _words(r"sr only|visually ?hidden|wb inv|screen ?reader\w*|element invisible|offscreen")
_LINK_NOTE = re.compile(r"external|new (?:window|tab)|nouvel|externe|sends e-?mail", re.IGNORECASE)
_ASKS_OPINION = re.compile(
    r"(?:was|is) this (?:\w+ ){0,2}(?:helpful|useful)|did you find what|rate this (?:page|content)"
    r"|problem (?:or mistake )?(?:on|with) th(?:is|e) (?:page|website)|how (?:satisfied|useful|helpful) (?:are|was|is)"
    r"|(?:website|page) feedback|help us improve (?:this|our) (?:page|web|site)|trouvé ce que vous cherchiez",
    re.IGNORECASE,
)
_STOCK_LABEL = re.compile(
    r"(?:skip|jump|passer|aller) (?:directly )?(?:to|au|à) .{1,40}|(?:back|return|go) to (?:the )?top(?: of page)?"
    r"|top of page|haut de (?:la )?page|print(?: this)?(?: page)?|printer[ -]friendly(?: version)?|share this(?: page)?"
    r"|(?:expand|collapse|open|close|show|hide) all",
    re.IGNORECASE,
)
_PAGE_ACTION = re.compile(
    r"^#(?:page[-_]?)?top$|(?:window\.|javascript: ?)print\(|history\.(?:back|go)\(", re.IGNORECASE
)
_SMALL_PRINT = _words(
    r"privacy|accessibility|disclaimer|copyright|site ?map|terms of (?:use|service)|confidentialité|plan du site"
)
_COPYRIGHT = re.compile(r"(?:copyright )?©|copyright (?:\(c\) )?\d{4}", re.IGNORECASE)
FIGURE = re.compile(r"[$€£] ?\d|\d ?[$€£%]|\d{3}\)?[ .-]\d{3,4}\b|\b13 ?\d\d ?\d\d\b|\w@\w|\d ?[ap]\.?m\b", re.I)

_TEXT_TAGS = {"h1", "h2", "h3", "h4", "h5", "h6", "tr", "th", "tbody", "thead", "dt", "dd", "html", "body", "main"}
_BOXES = {"div", "section", "ul", "p"}
_TINY = 60
_SMALL = 300


def states_a_figure(node: Node) -> bool:
    """An amount, phone number, e-mail address or time of day: what contact and fee boxes are made of."""
    return bool(FIGURE.search(node.text(1500)))


def is_furniture(node: Node) -> bool:
    """Furniture wherever it stands, even inside the content."""
    if node.tag in _TEXT_TAGS:
        return False
    if node.size < _TINY and node.attributes and _is_ornament(node, _name(node)):
        return True
    # A sentence with words missing still reads as true.
    if node.in_sentence:
        return False
    if node.tag in ("a", "button") and node.size < _TINY and _STOCK_LABEL.fullmatch(node.text(_TINY)):
        return True
    if (
        node.tag in ("a", "button")
        and node.size < _TINY
        and _PAGE_ACTION.search(node.get("href") + node.get("onclick"))
    ):
        return True
    if node.tag in _BOXES and node.size < _SMALL * 2 and _is_small_print(node):
        return True
    if not node.attributes and node.tag not in ("nav", "form", "dialog"):
        return False
    name = _name(node)
    if node.size < _TINY and _BRAND.search(name) and not states_a_figure(node):
        return True
    if node.has_table and node.prose > _SMALL:
        return False
    if _is_menu(node, name):
        return True
    if node.role == "search" or _TOOL.search(name):
        is_trail = "crumb" in name and node.size < _SMALL * 2
        if is_trail or (_is_tool(node) and not states_a_figure(node)):
            return True
    if node.size < _SMALL * 5 and _CONSENT.search(name) and re.search("cookies|témoins", node.text(), re.IGNORECASE):
        return True
    if _FORM.search(name) or node.tag == "form":
        if node.size < _SMALL * 8 and _ASKS_OPINION.search(node.text()):
            return True
        if node.controls and node.size < _SMALL and _FORM.search(name) and not states_a_figure(node):
            return True
    return _is_dialog(node, name) and node.prose < _SMALL and not states_a_figure(node)


def is_site_frame(node: Node, *, by_any_name: bool) -> bool:
    """The header or footer of the whole site. Outside the content, any element so called counts."""
    if node.tag in _TEXT_TAGS:
        return False
    name = _name(node)
    if node.role in ("banner", "contentinfo") or _SITE_PART.search(name):
        return by_any_name or node.link_share > 0.4
    if not by_any_name:
        return False
    return node.tag in ("header", "footer", "nav") or _is_dialog(node, name) or bool(_FRAME.search(name))


def is_frame_of_bare_page(node: Node) -> bool:
    """On a page that marks no content, `card-header` is content while `header` is the site's."""
    if node.role in ("banner", "contentinfo"):
        return True
    if node.in_article:
        return False
    names = node.names()
    if node.tag == "footer" or any(re.fullmatch(r"(?:\w+ )?footer(?: \w+)?|copyright", name) for name in names):
        return not any(re.search("card|panel|accordion|table|article|entry", name) for name in names)
    if node.link_share > 0.8 and node.size < _SMALL and any(name.endswith("bottom") for name in names):
        return not any(re.search("margin|padding|border|mrgn", name) for name in names)
    named = node.tag == "header" or any(re.fullmatch(r"(?:page |top )?header(?: \w+)?|top ?bar", n) for n in names)
    return named and node.tag not in _TEXT_TAGS and node.link_share > 0.4 and not _DISCLOSURE.search(" ".join(names))


def _name(node: Node) -> str:
    """What it is called, without the classes that describe a state or a layout."""
    return " | ".join(name for name in node.names() if not _STATE.match(name))


def _is_ornament(node: Node, name: str) -> bool:
    if _ICON.search(name):
        return True
    # Content management systems name each field in a label that nobody sees: "Page Content", "Image".
    if name.count("label") and node.tag == "div" and _is_hidden(node):
        return not any(map(str.isdigit, node.text(_TINY)))
    return bool(_FOR_SCREEN_READERS.search(name) and _LINK_NOTE.search(node.text(_TINY)))


def _is_hidden(node: Node) -> bool:
    hidden_by_style = "display:none" in node.get("style").replace(" ", "")
    return hidden_by_style or any(map(_FOR_SCREEN_READERS.search, node.names()))


def _is_small_print(node: Node) -> bool:
    if node.link_share > 0.6 and node.size > 15:
        return len(set(_SMALL_PRINT.findall(node.text(_SMALL * 2).lower()))) >= 3
    return node.size < _TINY * 2 and bool(_COPYRIGHT.match(node.text(20))) and not states_a_figure(node)


def _is_menu(node: Node, name: str) -> bool:
    marked = node.tag == "nav" or node.role in ("navigation", "menu", "menubar")
    if not marked and (node.in_link or not _MENU.search(name)):
        return False
    # The labels of tabs say what their panels are about.
    if node.role in ("tablist", "tab") or (_DISCLOSURE.search(name) and node.size < _SMALL and not marked):
        return False
    if node.link_share < 0.6 and not (marked and node.link_share > 0 and node.prose < _TINY * 2):
        return False
    return node.prose < max(_SMALL, node.size / 5) if marked else node.prose < _SMALL and not states_a_figure(node)


def _is_tool(node: Node) -> bool:
    """Plain words under a name such as `social-housing` are content: a tool has something to press."""
    has_icons = node.end - node.index > 5
    if node.tag == "td" or not (node.link_share or node.controls or has_icons or node.tag == "button"):
        return False
    if node.tag in ("a", "span", "p", "li"):
        return node.size < 20
    return node.prose < _TINY and node.size < _SMALL * 2


def _is_dialog(node: Node, name: str) -> bool:
    is_box = node.tag in ("div", "section", "aside")
    return node.tag == "dialog" or node.role in ("dialog", "alertdialog") or (is_box and bool(_DIALOG.search(name)))
