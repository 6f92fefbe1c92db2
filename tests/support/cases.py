"""Many small apps in one process, since importing a framework costs more than any of them."""

import asyncio
import inspect
import json
import sys
import time

_cases = []


def case(function):
    _cases.append(function)
    return function


def run_cases():
    """Print when each case ran and what it returned. Arguments choose among the cases."""
    results = {}
    for function in _cases:
        if function.__name__ in sys.argv[1:] or not sys.argv[1:]:
            start = time.time_ns()
            result = (
                asyncio.run(function()) if inspect.iscoroutinefunction(function) else function()
            )
            results[function.__name__] = start, time.time_ns(), result
    print(json.dumps(results))


def sent(llm):
    """The requests that a scripted model got, less the port, which differs from run to run."""
    return sorted(
        json.dumps([r.path, {k: v for k, v in r.headers.items() if k != "host"}, r.body])
        for r in llm.requests
    )
