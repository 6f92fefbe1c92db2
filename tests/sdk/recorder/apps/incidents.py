"""Run each app named on the command line in a fork, so that the libraries are imported once."""

import io
import json
import os
import runpy
import sys
import time
from contextlib import redirect_stdout
from pathlib import Path

import langchain_openai  # noqa: F401
import openai.resources.chat  # noqa: F401

results = {}
for app in map(Path, sys.argv[1:]):
    reading, writing = os.pipe()
    start = time.time_ns()
    if not (child := os.fork()):
        sys.path.insert(0, str(app.parent))
        with redirect_stdout(io.StringIO()) as printed:
            runpy.run_path(str(app), run_name="__main__")
        os.write(writing, printed.getvalue().encode())
        os._exit(0)
    os.close(writing)
    with os.fdopen(reading, encoding="utf-8") as pipe:
        line = pipe.read()
    assert os.waitpid(child, 0)[1] == 0, app
    results[app.parent.name if app.name == "app.py" else app.name] = start, time.time_ns(), line
print(json.dumps(results))
