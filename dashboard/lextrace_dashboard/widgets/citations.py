"""A text with its citations marked, and each citation beside the statute and the tool's result."""

from collections.abc import Sequence

from markupsafe import Markup

from lextrace_collectors.audit import Cited, phrases
from lextrace_collectors.audit.model import marked, worst_first
from lextrace_collectors.model.finding import Finding
from lextrace_dashboard.state import address, viewer
from lextrace_dashboard.state.viewer import say
from lextrace_dashboard.widgets import controls, library, safe

CARDS_A_PAGE = 12
LONGEST_TEXT = 100_000
_SOURCES = {"statute": "audit.statute", "case": "library.holding"}
_DIFF_TAGS = {"quoted": "del", "statute": "ins", "same": "span"}


def marked_text(text: str, cited: Sequence[Cited]) -> Markup:
    language, pieces = viewer.current().language, list[safe.Content]()
    for piece, citation in marked(text[:LONGEST_TEXT], cited):
        if citation is None:
            pieces.append(piece)
        elif piece:
            tone, hint = (
                phrases.TONES[citation.standing],
                phrases.badge(citation, language),
            )
            number = safe.tag("sup", f"[{citation.number}]")
            pieces.append(safe.tag("mark", piece, number, cls=f"lx-cite lx-{tone}", title=hint))
    if len(text) > LONGEST_TEXT:
        pieces.append(safe.muted(say("text.omitted", count=len(text) - LONGEST_TEXT), cls="lx-cut"))
    return safe.tag("div", *pieces, cls="lx-text")


def cards(
    cited: Sequence[Cited], trace_id: str | None = None, alarms: Sequence[Finding] = ()
) -> Markup:
    """The worst first. Without a trace there are no tools to ask about."""
    shown, pager = controls.paged(worst_first(cited), CARDS_A_PAGE, "citation")
    return safe.join([*(_card(each, trace_id, alarms) for each in shown), pager])


def _card(cited: Cited, trace_id: str | None, alarms: Sequence[Finding]) -> Markup:
    verdict, language, tone = (
        cited.verdict,
        viewer.current().language,
        phrases.TONES[cited.standing],
    )
    label = verdict.citation.label
    others = safe.link(address.to("review", tab="citing", cites=label), say("review.others"))
    heading = safe.tag(
        "div",
        safe.tag("strong", f"{cited.number}. {label}"),
        safe.badge(phrases.badge(cited, language), tone),
        safe.tag("span", others, cls="lx-aside"),
        cls="lx-line",
    )
    runs = (safe.tag(_DIFF_TAGS[side], words) for side, words in verdict.diff)
    quoted = safe.tag(
        "div",
        safe.muted(say("audit.quote_key")),
        safe.tag("div", safe.join(runs, " "), cls="lx-text"),
        cls="lx-diff",
    )
    source = " · ".join(
        filter(None, [say(_SOURCES[verdict.citation.kind]), phrases.provenance(verdict, language)])
    )
    titled = "\n".join(filter(None, [verdict.title and f"({verdict.title})", verdict.text]))
    sides = [_side(source, titled)] if verdict.text else []
    claim = label, verdict.status
    own = (f for f in alarms if (f.evidence.get("citation"), f.evidence.get("status")) == claim)
    remarks = [*phrases.remarks(verdict, language)]
    # A finding's message says what a remark would, so it stands only where there is none.
    told = [f"{'' if remarks else f.message(language)} {f.advice(language)}".strip() for f in own]
    opinions = (phrases.opinion(given, language) for given in cited.opinions)
    if trace_id:
        supplier: safe.Content = phrases.supply(cited, trace_id, language)
        if ground := cited.ground or cited.failure:
            supplier = safe.link(
                address.to("trace", id=ground.trace_id, step=ground.step.id), supplier
            )
        sides.append(_side(supplier, ground.text if ground else None))
    return safe.tag(
        "article",
        heading,
        *(safe.tag("p", remark) for remark in dict.fromkeys((*remarks, *told, *opinions))),
        quoted if verdict.diff else None,
        library.change(verdict.amendment),
        safe.columns(*sides) if sides else None,
        safe.muted(phrases.coverage(verdict, language)),
        cls=f"lx-card lx-finding lx-{tone}",
    )


def _side(label: safe.Content, text: str | None) -> Markup:
    return safe.tag("div", safe.muted(label), safe.text(text) if text else None, cls="lx-source")
