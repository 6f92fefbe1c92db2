"""An audit as one HTML file that loads nothing and prints well."""

from datetime import UTC, datetime, tzinfo
from functools import partial
from pathlib import Path

import jinja2

from lextrace.diagrams import fold, to_html
from lextrace_collectors.analysis.comparisons import SEOUL
from lextrace_collectors.audit import model, phrases, reviews
from lextrace_collectors.audit.diagram import citation_view
from lextrace_collectors.audit.model import Audit
from lextrace_collectors.wording import Language, say

_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def report(
    audit: Audit, language: Language = "en", *, for_client: bool = False, zone: tzinfo = SEOUL
) -> bytes:
    """The client's version has no prompts, tool results, findings' evidence or review notes."""

    def moment(ns: float) -> str:
        return f"{datetime.fromtimestamp(ns / 1e9, zone):%Y-%m-%d %H:%M %Z}"

    page = _TEMPLATES.get_template("report.html.j2").render(
        audit=audit,
        trace=audit.trace,
        language=language,
        internal=not for_client,
        say=lambda key, **params: say(key, language, **params),
        phrases=phrases,
        model=model,
        moment=moment,
        made=moment(datetime.now(UTC).timestamp() * 1e9),
        differences=list(reviews.differences(audit, language)),
        diagram=partial(to_html, fold(citation_view(audit, language), nodes=150)),
    )
    return page.encode(errors="replace")
