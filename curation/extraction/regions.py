"""Finding the parts of a page that hold its content."""

import re
from collections.abc import Iterator

from curation.extraction import furniture
from curation.extraction.tree import Node, Tree

_SKIP_LINK = re.compile(r"(?:skip|jump|go|passer|aller|saltar)\b.{0,30}(?:content|main|contenu|contenido)", re.I)
_CONTENT_NAME = re.compile(
    r"(?:\w+ )?(?:main|page|primary|body) ?content(?: \w+)?|content(?: (?:main|area|wrapper|container|body|column))?"
    r"|main(?: (?:area|body|column|container|wrapper))?|(?:\w+ )?place holder main|contenu(?: principal)?|wb main"
)
_BESIDE = re.compile(r"contact|side ?bar|aside|right|rail|secondary|callout|hours")
_MOST_TOOLS = 4
_BOXES = {"div", "section", "article", "td", "form", "span", "main"}


def content_regions(tree: Tree) -> list[Node]:
    """The elements to read, in page order. The furniture inside them is marked as dropped."""
    landmarks = _landmarks(tree)
    regions = landmarks or _named_content(tree)
    if not regions:
        _drop_furniture(tree, tree.root, tree.root.prose, bare=True)
        _drop_leading_links(tree, tree.root)
        _drop_trailing_tools(tree, tree.root)
        return [tree.root]
    total = sum(region.prose for region in regions)
    for region in regions:
        _drop_furniture(tree, region, total, bare=False)
        _drop_trailing_tools(tree, region)
    # A landmark is the author's word on where content ends; a name is only our guess.
    outliers = _outliers(tree, regions, least_prose=600 if landmarks else 150)
    return sorted([*regions, *outliers], key=lambda node: node.index)


def _landmarks(tree: Tree) -> list[Node]:
    mains = _outermost([node for node in tree.nodes if (node.tag == "main" or node.role == "main") and not node.unseen])
    inside = sum(main.prose for main in mains)
    if not mains or inside > 2000:
        return mains
    # A landmark around next to nothing was misplaced, unless there is little elsewhere either: then it is a shell.
    elsewhere = _unframed_prose(tree) - inside
    return [] if elsewhere > max(inside * 6, 300) else mains


def _named_content(tree: Tree) -> list[Node]:
    """The skip link's target, or else the tightest element named as content that holds nearly all the prose."""
    shown = list(tree.walk(tree.root))
    targets = {
        node.get("href").partition("#")[2]
        for node in shown
        if node.tag == "a" and "#" in node.get("href") and _SKIP_LINK.match(node.text(80))
    } - {""}
    boxes = [node for node in shown if node.tag in _BOXES and node.attributes]
    prose = _unframed_prose(tree)
    skipped_to = [node for node in boxes if node.get("id") in targets and node.prose >= prose * 0.6]
    named = [node for node in boxes if node.prose >= prose * 0.8 and any(map(_CONTENT_NAME.fullmatch, node.names()))]
    return sorted(skipped_to or named, key=lambda node: node.size)[:1]


def _unframed_prose(tree: Tree) -> int:
    """How much prose the page has outside anything that looks like the site's own."""
    framed = []

    def is_framed(node: Node) -> bool:
        found = not _is_bulk(node, tree.root.prose) and (
            furniture.is_frame_of_bare_page(node) or furniture.is_furniture(node)
        )
        if found:
            framed.append(node.prose)
        return found

    for _ in tree.walk(tree.root, skip=is_framed):
        pass
    return tree.root.prose - sum(framed)


def _is_bulk(node: Node, total: int) -> bool:
    """Whatever it is called, an element with the page's heading and most of its prose is no furniture."""
    if node.has_h1:
        return node.prose > total * 0.3 and (node.prose > 200 or node.link_share < 0.3)
    # Without the heading it takes more: on an empty shell, the footer too is most of the prose.
    return node.prose > total * 0.8 and (node.prose > 1500 or node.tag == "form")


def _drop_furniture(tree: Tree, region: Node, total: int, *, bare: bool) -> None:
    for node in tree.walk(region):
        if node is region or _is_bulk(node, total) or (node.has_h1 and not bare):
            continue
        node.dropped = (
            furniture.is_furniture(node)
            or furniture.is_site_frame(node, by_any_name=False)
            or (bare and furniture.is_frame_of_bare_page(node))
        )


def _drop_leading_links(tree: Tree, region: Node) -> None:
    """Older sites do not name their menus, but put them before the first heading or paragraph."""
    start = next((node for node in tree.walk(region) if node.tag == "h1" and node.prose), None)
    start = start or next((node for node in tree.walk(region) if _has_own_sentence(node)), region)
    for node in tree.walk(region):
        if node.end <= start.index and node.tag in (*_BOXES, "ul", "table") and node.link_share > 0.7:
            node.dropped = node.prose < 100 and not furniture.states_a_figure(node)


def _drop_trailing_tools(tree: Tree, region: Node) -> None:
    """In any language, a link that leads nowhere and has no text after it to unfold is a tool, such as "print"."""
    links = []
    for node in reversed(list(tree.walk(region))):
        if node.line_prose or (node.tag == "a" and node.get("href") != "#"):
            break
        links += [node] * (node.tag == "a" and not node.in_sentence)
    # Many of them are a list that a script opens.
    for link in links if len(links) <= _MOST_TOOLS else []:
        link.dropped = link.size < 60 and not furniture.states_a_figure(link)


def _has_own_sentence(node: Node) -> bool:
    return not node.in_link and any(isinstance(part, str) and len(part.strip()) > 60 for part in node.children)


def _outliers(tree: Tree, regions: list[Node], *, least_prose: int) -> Iterator[Node]:
    """Content that lies outside the regions: the heading with its lead, contact and fee boxes, and long passages."""
    first, inside = regions[0], set(regions)
    around = _ancestors(regions)
    heading = None if any(region.has_h1 for region in regions) else _heading_before(tree, first, around)
    if heading:
        yield heading
        around |= _ancestors([heading])
        inside.add(heading)
    start = (heading or first).index
    past_footer = False

    def is_passed_over(node: Node) -> bool:
        nonlocal past_footer
        if node in around or node in inside:
            return node in inside
        # Between the heading and the content, `banner-text` is the page's own.
        is_frame = furniture.is_site_frame(node, by_any_name=not start < node.index < first.index)
        past_footer |= node.index > first.index and furniture.is_frame_of_bare_page(node)
        return is_frame or furniture.is_furniture(node)

    taken_to = 0
    for node in tree.walk(tree.root, skip=is_passed_over):
        if node.index < taken_to or node in around or past_footer:
            continue
        follows = node.index > first.index
        is_passage = node.index > start and node.link_share < 0.3 and node.prose > (least_prose if follows else 20)
        if is_passage or _is_fact_box(node, after_start=follows):
            _drop_furniture(tree, node, node.prose * 2, bare=False)
            taken_to = node.end
            yield node


def _heading_before(tree: Tree, region: Node, around: set[Node]) -> Node | None:
    """The last h1 before the region, unless it is the site's name in the site's header."""
    shown = tree.walk(tree.root, skip=lambda node: node not in around and _is_site_header(node))
    found = [node for node in shown if node.tag == "h1" and node.prose and node.end <= region.index]
    return found[-1] if found else None


def _is_site_header(node: Node) -> bool:
    return node.has_h1 and node.role == "banner" and node.link_share > 0.6


def _is_fact_box(node: Node, *, after_start: bool) -> bool:
    if node.tag == "table":
        return after_start and node.link_share < 0.3 and furniture.states_a_figure(node)
    beside = node.tag == "aside" or node.role == "complementary" or any(map(_BESIDE.search, node.names()))
    if not beside or node.tag not in (*_BOXES, "aside") or node.link_share > 0.6:
        return False
    return (after_start and node.prose > 150) or furniture.states_a_figure(node)


def _ancestors(nodes: list[Node]) -> set[Node]:
    found: set[Node] = set()
    for node in nodes:
        while node.parent is not None and node.parent not in found:
            node = node.parent
            found.add(node)
    return found


def _outermost(nodes: list[Node]) -> list[Node]:
    kept: list[Node] = []
    for node in nodes:
        if not kept or not kept[-1].holds(node):
            kept.append(node)
    return kept
