"""The one consultation that the framework apps share: a statement, a look-up of article 750 and an
answer.
"""

from loopback import ARTICLES, Loopback, Prompt, Reply, article_text, report

STATEMENT = (
    "이웃이 제 차를 파손했습니다. 저는 합의서에 서명하지 않았습니다. 손해배상을 받을 수 있나요?"
)
ANSWER = "민법 제750조에 따라 수리비의 배상을 청구할 수 있습니다."
ARGUMENTS = '{"law": "민법", "article": 750}'

arguments_written: list[str] = []
looked_up: list[int] = []


def flipped(statement: str) -> str:
    return statement.replace("서명하지 않았습니다", "서명했습니다")


def look_up(law: str, article: int) -> str:
    looked_up.append(article)
    return (
        f"{law} {article_text(article)}" if article in ARTICLES else "그런 조문을 찾지 못했습니다."
    )


def researcher(prompt: Prompt, cut: bool) -> Reply:
    """Call `get_article` until it gives the article, then answer. With `cut`, the first call ends
    at `75`.
    """
    if any("고의 또는 과실" in result for result in prompt.results):
        return Reply(ANSWER)
    cut = cut and not arguments_written
    arguments_written.append(ARGUMENTS.removesuffix("0}") if cut else ARGUMENTS)
    return Reply(arguments_written[-1], tool="get_article", cut=cut)


def conclude(loopback: Loopback, answer: str | None) -> None:
    report(
        answer=answer,
        statements_sent=[prompt.user[0] for prompt in loopback.prompts],
        arguments_written=arguments_written,
        looked_up=looked_up,
    )
