"""Run one app in each of its modes, each in a fork, so that its libraries are imported once."""

import ast
import io
import json
import os
import runpy
import sys
import time
from contextlib import redirect_stdout
from pathlib import Path

app, *modes = sys.argv[1:]
sys.path.insert(0, str(Path(app).parent))

# The app's opening statements, up to its last import: some set variables that an import reads.
module = ast.parse(Path(app).read_text(encoding="utf-8"))
while not isinstance(module.body[-1], ast.Import | ast.ImportFrom):
    module.body.pop()
exec(compile(module, app, "exec"), {})

results = {}
for mode in modes:
    reading, writing = os.pipe()
    start = time.time_ns()
    if not (child := os.fork()):
        sys.argv = [app, mode]
        with redirect_stdout(io.StringIO()) as printed:
            runpy.run_path(app, run_name="__main__")
        os.write(writing, printed.getvalue().encode())
        os._exit(0)
    os.close(writing)
    with os.fdopen(reading, encoding="utf-8") as pipe:
        line = pipe.read()
    assert os.waitpid(child, 0)[1] == 0, mode
    results[mode] = start, time.time_ns(), line
print(json.dumps(results))
