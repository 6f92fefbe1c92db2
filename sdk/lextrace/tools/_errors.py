"""What the tool guard raises. A wrong call is not among them: that is a message."""


class SchemaError(ValueError):
    """The schema itself is at fault, so nothing can be said about the arguments."""


class RetriesExhaustedError(RuntimeError):
    """The model has kept sending invalid calls. The text is the last refusal."""
