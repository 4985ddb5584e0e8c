"""A document for each of several editors that have no preset, written from their public documentation."""

A, B, C = "Plan the spring launch", "Our team meets every Tuesday morning", "Bring your own laptop please"
D, E, F = "Book a larger room", "Order lunch for twelve", "Questions go to the office"
URL = "https://example.org/guide"


def _slate(type, *children, **fields):
    return {"type": type, **fields, "children": [{"text": c} if isinstance(c, str) else c for c in children]}


def _contentful(type, *content, **data):
    runs = [_run(c) if isinstance(c, str) else c for c in content]
    return {"nodeType": type, "data": data, "content": runs}


def _run(value, *marks):
    return {"nodeType": "text", "value": value, "marks": [{"type": mark} for mark in marks], "data": {}}


def _mdast(type, *children, **fields):
    place = {"start": {"line": 1, "column": 1, "offset": 0}, "end": {"line": 1, "column": 9, "offset": 8}}
    nodes = [{"type": "text", "value": c, "position": place} if isinstance(c, str) else c for c in children]
    return {"type": type, **fields, "children": nodes, "position": place}


def _rich(text, bold=False):
    annotations = {"bold": bold, "italic": False, "code": False, "color": "default"}
    content = {"content": text, "link": None}
    return {"type": "text", "text": content, "annotations": annotations, "plain_text": text, "href": None}


def _notion(number, type, *runs, color="default"):
    body = {"rich_text": list(runs), "color": color}
    return {"object": "block", "id": f"c02fc1d3-000{number}", "type": type, "has_children": False, type: body}


def _craft(type, parent, nodes=(), linked=None, **props):
    head = {"type": {"resolvedName": type}, "isCanvas": bool(nodes), "props": props, "displayName": type}
    return head | {"parent": parent, "hidden": False, "nodes": list(nodes), "linkedNodes": linked or {}}


def _note(id, type, *content, **props):
    runs = [{"type": "text", "text": c, "styles": {}} if isinstance(c, str) else c for c in content]
    return {
        "id": id,
        "type": type,
        "props": {"textAlignment": "left", **props},
        "content": runs,
        "children": [],
    }


def _draft(key, type, text, ranges=()):
    return {"key": key, "text": text, "type": type, "depth": 0, "inlineStyleRanges": list(ranges), "data": {}}


EDITORS = {
    "slate": [
        _slate("heading", A, level=1),
        _slate("paragraph", B + " ", {"text": "sharp", "bold": True}, _slate("link", " guide", url=URL), ""),
        _slate("paragraph", C, align="center"),
        _slate("bulleted-list", _slate("list-item", D), _slate("list-item", E)),
        _slate("paragraph", F, align="right"),
    ],
    "editorjs": {
        "time": 1550476186479,
        "blocks": [
            {"id": "oUq2g", "type": "header", "data": {"text": A, "level": 2}},
            {"id": "zbGZF", "type": "paragraph", "data": {"text": f'{B}, see <a href="{URL}">the guide</a>'}},
            {"id": "qYIGs", "type": "list", "data": {"style": "unordered", "items": [D, E]}},
            {"id": "XV87k", "type": "paragraph", "data": {"text": C}},
            {
                "id": "Ka9sd",
                "type": "image",
                "data": {"file": {"url": URL}, "caption": F, "stretched": False},
            },
        ],
        "version": "2.8.1",
    },
    "contentful": _contentful(
        "document",
        _contentful("heading-1", A),
        _contentful("paragraph", B + " ", _run("sharp", "bold"), _contentful("hyperlink", " guide", uri=URL)),
        _contentful(
            "unordered-list", *(_contentful("list-item", _contentful("paragraph", t)) for t in (D, E))
        ),
        _contentful(
            "embedded-entry-block", target={"sys": {"id": "4x", "type": "Link", "linkType": "Entry"}}
        ),
        _contentful("paragraph", C),
    ),
    "mdast": _mdast(
        "root",
        _mdast("heading", A, depth=1),
        _mdast(
            "paragraph", B + " ", _mdast("strong", "sharp"), _mdast("link", " guide", url=URL, title=None)
        ),
        _mdast(
            "list", *(_mdast("listItem", _mdast("paragraph", t), spread=False) for t in (D, E)), ordered=False
        ),
        {"type": "code", "lang": "sh", "value": "make launch plan"},
        _mdast("paragraph", C),
    ),
    "notion": {
        "object": "list",
        "results": [
            _notion(1, "heading_1", _rich(A)),
            _notion(2, "paragraph", _rich(B + " "), _rich("sharp", bold=True)),
            _notion(3, "paragraph", _rich(C), color="blue"),
            _notion(4, "bulleted_list_item", _rich(D)),
            _notion(5, "bulleted_list_item", _rich(E)),
        ],
        "has_more": False,
    },
    "craft": {
        "ROOT": _craft("Container", None, ["t1", "c1", "t2", "b1"], padding=5),
        "t1": _craft("Text", "ROOT", text=A, align="left"),
        "c1": _craft("Card", "ROOT", linked={"body": "z1"}),
        "z1": _craft("Container", "c1", ["t3", "t4"]),
        "t3": _craft("Text", "z1", text=D, align="center"),
        "t4": _craft("Text", "z1", text=E, align="center"),
        "t2": _craft("Text", "ROOT", text=B, align="left"),
        "b1": _craft("Button", "ROOT", text=F),
    },
    "blocknote": [
        _note("a1", "heading", A, level=1),
        _note("a2", "paragraph", B + " ", {"type": "text", "text": "sharp", "styles": {"bold": True}}),
        _note("a3", "bulletListItem", D) | {"children": [_note("a4", "bulletListItem", E)]},
        _note("a5", "paragraph", C, textAlignment="center"),
    ],
    "draft": {
        "blocks": [
            _draft("637gr", "header-one", A),
            _draft("8a1bc", "unstyled", B, [{"offset": 4, "length": 4, "style": "BOLD"}]),
            _draft("9k2de", "unstyled", C),
            _draft("2m3fg", "unordered-list-item", D),
        ],
        "entityMap": {},
    },
    "outline": {"title": A, "sub": [{"title": B, "sub": [{"title": D}, {"title": E}]}, {"title": C}]},
    "form": {
        "display": "form",
        "components": [
            {"type": "text", "key": "name", "label": "Your full name", "validate": {"required": True}},
            {"type": "text", "key": "firm", "label": "Name of employer"},
            {
                "type": "select",
                "key": "meal",
                "label": E,
                "data": {"values": [{"label": "No meat", "value": "v"}]},
            },
            {
                "type": "panel",
                "key": "p",
                "title": F,
                "components": [{"type": "email", "key": "e", "label": D}],
            },
        ],
    },
}
