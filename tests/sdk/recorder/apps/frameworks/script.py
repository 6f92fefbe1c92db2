"""The consultation that every framework's apps hold."""

from tests.support.llm import Call, Reply, ScriptedModel

QUESTION = "이웃이 제 차를 파손했습니다. 저는 합의서에 서명하지 않았습니다. 배상받을 수 있나요?"
ANSWER = "민법 제750조에 따라 배상을 청구할 수 있습니다."
ARTICLE = "민법 제750조 고의 또는 과실로 인한 위법행위로 타인에게 손해를 가한 자는 배상한다."


def researching(*before, article=750):
    """A model that gives the replies `before`, then looks up an article, then answers."""
    lookup = Reply(calls=[Call("get_article", {"law": "민법", "article": article})])
    return ScriptedModel(*before, lookup, Reply(ANSWER))


def handing_over(tool, **arguments):
    return Reply(calls=[Call(tool, arguments)])
