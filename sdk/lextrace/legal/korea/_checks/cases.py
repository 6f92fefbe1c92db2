"""Whether a cited decision exists."""

from lextrace.legal._citations import CaseCitation
from lextrace.legal._jurisdictions import Inquiry
from lextrace.legal._sources import Reason
from lextrace.legal._verdicts import Aspect, Status, Verdict


def check_case(citation: CaseCitation, inquiry: Inquiry) -> Verdict:
    found = inquiry.source.case(citation.number, inquiry.correlation_id)
    if isinstance(found, Reason):
        return Verdict(citation, Status.UNCHECKED, inquiry.on, found)
    verdict = Verdict(
        citation, Status.VERIFIED, inquiry.on, None, found.source, found.decided, found.title
    )
    return verdict.after(Aspect.EXISTENCE)
