"""The dashboard runs in a process of its own, with the settings that `serve` was given."""

from lextrace_collectors.settings.serving import handed_over as settings

__all__ = ["settings"]
