"""A file's defect is named in terms that Upload can say in either language."""

import gzip
import io
from typing import get_args

import pytest

from lextrace_collectors.ingest.importing import import_file
from lextrace_collectors.ingest.otlp.protocol import Defect
from lextrace_collectors.store import Store
from lextrace_collectors.wording import say
from tests.support.otlp import as_json, span, traces

GOOD = as_json(traces(span("상담")))


@pytest.fixture(scope="module")
def one_store(tmp_path_factory):
    with Store(str(tmp_path_factory.mktemp("imports") / "traces.db")) as store:
        yield store


@pytest.mark.parametrize(
    ("content", "defects"),
    [
        (GOOD, []),
        (b" \n", ["empty"]),
        (b"PK\x03\x04 and so on", ["archive"]),
        (gzip.compress(GOOD)[:-4], ["cut"]),
        (GOOD.decode().encode("cp949"), ["encoding"]),
        (GOOD + b"\n" + GOOD[:40] + b"\n" + GOOD[:50], ["not_json"]),
        (b'{"clients": 3}', ["format"]),
        (b'{"resourceSpans": 3}', ["invalid"]),
        (as_json(traces(span(), span(trace=0))), ["left_out"]),
    ],
    ids=lambda value: "".join(value) if isinstance(value, list) else "file",
)
def test_each_kind_of_defect_is_named_once(one_store, content, defects):
    assert import_file(one_store, io.BytesIO(content)).defects == defects


@pytest.mark.parametrize("defect", get_args(Defect))
def test_each_defect_is_worded(defect):
    assert say(f"upload.defect.{defect}", "ko").endswith(("니다.", "시오."))
