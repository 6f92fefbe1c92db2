"""Graph to HTML that needs no script and loads nothing."""

from markupsafe import Markup

from lextrace.diagrams._schema import DiagramError, Graph
from lextrace.diagrams._svg import to_svg
from lextrace.diagrams._text import lines

_FIGURE = Markup('<figure class="lextrace-figure" style="margin:0;overflow:auto">{}{}</figure>')
_CAPTION = Markup('<figcaption style="font-weight:600;margin-bottom:.5em">{}</figcaption>')
_FAILURE = Markup(
    '<p role="alert" style="border:1px solid;border-radius:6px;padding:1em">'
    "{}<br><small>{}</small></p>"
)
_PAGE = Markup("""<!doctype html>
<html>
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{}</title>
</head>
<body style="font-family:sans-serif;margin:2em">{}</body>
</html>
""")


def to_html(graph: Graph, *, page: bool = False) -> Markup:
    """Return a `<figure>`, or a whole page. If the layout fails, the figure holds a message."""
    try:
        picture = Markup(to_svg(graph))
    except DiagramError as error:
        picture = _FAILURE.format(graph.wording.failed, error)
    title = " ".join(lines(graph.title))
    figure = _FIGURE.format(_CAPTION.format(title) if title else "", picture)
    return _PAGE.format(title, figure) if page else figure
