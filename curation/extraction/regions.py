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
_BOXES = {"div", "section", "article", "td", "form", "span", "main"}


def content_regions(tree: Tree) -> list[Node]:
    """The elements to read, in page order. The furniture inside them is marked as dropped."""
    regions = _landmarks(tree) or _named_content(tree)
    if not regions:
        _drop_furniture(tree, tree.root, bare=True)
        return [tree.root]
    for region in regions:
        _drop_furniture(tree, region, bare=False, total=sum(each.prose for each in regions[:20]))
    return sorted([*regions, *_outliers(tree, regions)], key=lambda node: node.index)


def _landmarks(tree: Tree) -> list[Node]:
    mains = _outermost([node for node in tree.walk(tree.root) if node.tag == "main" or node.role == "main"])
    # A landmark around next to nothing was misplaced, or closed early by a stray tag.
    return mains if _share(tree, mains) >= 0.15 else []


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


def _share(tree: Tree, regions: list[Node]) -> float:
    inside = sum(region.prose for region in regions)
    if not inside or inside > 2000:
        return float(bool(regions)) if inside else 0.0
    return inside / max(_unframed_prose(tree), 1)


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
    return node.prose > total * (0.3 if node.has_h1 else 0.8) and node.prose > 200


def _drop_furniture(tree: Tree, region: Node, *, bare: bool, total: int = 0) -> None:
    for node in tree.walk(region):
        if node is region or _is_bulk(node, total or region.prose) or (node.has_h1 and not bare):
            continue
        node.dropped = (
            furniture.is_furniture(node)
            or furniture.is_site_frame(node, by_any_name=False)
            or (bare and furniture.is_frame_of_bare_page(node))
        )


def _outliers(tree: Tree, regions: list[Node]) -> Iterator[Node]:
    """Content that templates put outside the main region: the heading with its lead, and contact or fee boxes."""
    first, inside = regions[0], set(regions)
    around = _ancestors(regions)
    heading = None
    if not any(region.has_h1 for region in regions):
        before = [node for node in tree.nodes[: first.index] if node.tag == "h1" and node.prose and node not in around]
        heading = before[-1] if before else None
    if heading:
        yield heading

    def is_passed_over(node: Node) -> bool:
        if node in around:
            return False
        if node in inside or node is heading:
            return True
        if heading and node.holds(heading):
            return False
        return furniture.is_site_frame(node, by_any_name=True) or furniture.is_furniture(node)

    taken_to = 0
    for node in tree.walk(tree.root, skip=is_passed_over):
        if node.index < taken_to or node in around or (heading and node.holds(heading)):
            continue
        is_lead = heading is not None and heading.index < node.index < first.index and node.link_share < 0.3
        if (is_lead and node.prose > 40) or _is_fact_box(node, after_start=node.index > first.index):
            _drop_furniture(tree, node, bare=False)
            taken_to = node.end
            yield node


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
