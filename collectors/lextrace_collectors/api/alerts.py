"""What an alert says. Unless asked, it holds nothing that a client or a model wrote."""

from datetime import UTC, datetime
from typing import Any

from lextrace_collectors.model.finding import Finding
from lextrace_collectors.reports.triage import TriagedGroup
from lextrace_collectors.settings.serving import Serving
from lextrace_collectors.wording import say


def group_json(problem: TriagedGroup) -> dict[str, Any]:
    group = problem.group
    named = ("id", "rule", "kind", "severity", "culprit", "field", "tool", "about", "count")
    return {
        **{name: getattr(group, name) for name in (*named, "releases", "environments")},
        "state": problem.state,
        "first_seen": datetime.fromtimestamp(group.first_ns / 1e9, UTC).isoformat(),
        "last_seen": datetime.fromtimestamp(group.last_ns / 1e9, UTC).isoformat(),
    }


def plain(problem: TriagedGroup, example: Finding, settings: Serving) -> dict[str, Any]:
    language = settings.webhooks.alert_language
    alert: dict[str, Any] = {
        "type": "group.reopened" if problem.episode else "group.opened",
        "title": example.title(language),
        "group": group_json(problem),
        "url": f"{settings.dashboard_url}/trace?id={example.trace_id}&step={example.span_id}",
    }
    if settings.webhooks.alert_text:
        alert["message"] = example.message(language)
    elif example.kind == "citation":  # A model wrote it, and a case number can name a client.
        alert["group"]["about"] = None
    return alert


def slack(problem: TriagedGroup, example: Finding, settings: Serving) -> dict[str, Any]:
    """Names go in plain-text blocks, where Slack reads no mentions or links."""
    language, group = settings.webhooks.alert_language, problem.group
    alert = plain(problem, example, settings)
    heading = f"{say(f'severity.{group.severity}', language)}: {alert['title']}"
    facts = [say("triage.times", language, count=group.count), group.culprit, group.field]
    facts += [group.tool, alert["group"]["about"], *group.releases, *group.environments]
    lines = [heading, " · ".join(filter(None, facts)), alert.get("message")]
    text = {"type": "plain_text", "text": "\n".join(filter(None, lines))[:2900], "emoji": False}
    link = f"<{alert['url'].replace('&', '&amp;')}|{say('triage.see_evidence', language)}>"
    blocks = [{"type": "section", "text": t} for t in (text, {"type": "mrkdwn", "text": link})]
    return {"text": heading, "blocks": blocks}
