"""The ways in which sending a batch can fail, by what should become of the batch."""

_LONGEST_EXPLANATION = 200


class Unreachable(Exception):
    """The batch may be taken later: after `retry_after` seconds, if the collector said when."""

    def __init__(self, cause: str, retry_after: float | None = None) -> None:
        super().__init__(cause)
        self.retry_after = retry_after


class Refused(Exception):
    """The batch was not taken, and sending it again now will not help."""


class Misconfigured(Refused):
    """The fault is in a key, an address or the collector. The batch is worth keeping."""


class PartlyRejected(Exception):
    """The batch was taken but for `count` spans. It must not be sent again."""

    def __init__(self, cause: str, count: int) -> None:
        super().__init__(cause)
        self.count = count


def explained(status: str, message: str) -> str:
    """The status, and what the other side said of it as one short line."""
    line = " ".join("".join(each if each.isprintable() else " " for each in message).split())
    if len(line) > _LONGEST_EXPLANATION:
        line = line[: _LONGEST_EXPLANATION - 3] + "..."
    return f"{status}: {line}" if line else status


def raise_if_rejected(count: int, message: str) -> None:
    if count > 0:
        raise PartlyRejected(explained(f"the collector rejected {count} spans", message), count)
