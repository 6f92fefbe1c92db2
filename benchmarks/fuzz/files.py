"""Targets: trace files and evidence bundles."""

import gzip
import hashlib
import io
import json
import zipfile
from pathlib import Path

import zstandard
from basis import DAY, SAMPLES, require, sample_statutes
from damage import damaged, dumps, encoded, places, reshaped

from lextrace.legal import verify
from lextrace_collectors.analysis import prices
from lextrace_collectors.analysis.summaries import result_of
from lextrace_collectors.audit import bundles
from lextrace_collectors.checks import check
from lextrace_collectors.checks.context import Context
from lextrace_collectors.crypto import signing
from lextrace_collectors.dialects import read_trace
from lextrace_collectors.errors import UserError
from lextrace_collectors.ingest import otlp
from lextrace_collectors.ingest.otlp.from_json import from_json
from lextrace_collectors.ingest.otlp.protocol import Rejections
from lextrace_collectors.settings.privacy import SigningSettings


class Traces:
    """A file is read or refused with a cause, and whatever was read can be analysed."""

    def __init__(self, options, scratch):
        files = [gzip.decompress(path.read_bytes()) for path in sorted(SAMPLES.glob("*.gz"))]
        self.seeds = [list(map(json.loads, content.splitlines())) for content in files]
        if options.traces:
            paths = sorted(options.traces.rglob("*.otlp.json"))
            self.seeds += [[json.loads(path.read_bytes())] for path in paths]

    def make(self, rng):
        seed = rng.choice(self.seeds)
        form = rng.choice(("lines", "lines", "lines", "document", "protobuf", "framed", "jaeger"))
        if form in ("protobuf", "framed"):
            bodies = [from_json(each, "traces", Rejections()).SerializeToString() for each in seed]
            framed = (len(body).to_bytes(4) + body for body in bodies)
            data = damaged(rng, b"".join(framed if form == "framed" else bodies))
        else:
            documents = [self.jaeger(seed)] if form == "jaeger" else seed
            documents = reshaped(rng, documents, rng.choice((1, 5, 25)))
            as_lines = form == "lines" and isinstance(documents, list)
            data = encoded("\n".join(map(dumps, documents if as_lines else [documents])))
            data = damaged(rng, data) if rng.random() < 0.1 else data
        if rng.random() < 0.15:
            zstd = zstandard.ZstdCompressor(write_checksum=True).compress
            data = zstd(data) if rng.random() < 0.5 else gzip.compress(data, 1, mtime=0)
            data = damaged(rng, data) if rng.random() < 0.7 else data
        return data

    @staticmethod
    def jaeger(seed):
        spans = [
            {
                "traceID": span["traceId"],
                "spanID": span["spanId"],
                "operationName": span["name"],
                "references": [{"traceID": span["traceId"], "spanID": parent}] if parent else [],
                "startTime": int(span["startTimeUnixNano"]) // 1000,
                "duration": 5,
                "processID": "p1",
                "tags": [
                    {"key": pair["key"], "type": "string", "value": pair["value"]["stringValue"]}
                    for pair in span.get("attributes", ())
                    if "stringValue" in pair["value"]
                ],
                "logs": [{"timestamp": 6, "fields": [{"key": "event", "value": "exception"}]}],
            }
            for holder, key in places(seed)
            if key == "spans"
            for span in holder[key]
            for parent in [span.get("parentSpanId")]
        ]
        return {"data": [{"spans": spans, "processes": {"p1": {"serviceName": "agent"}}}]}

    def run(self, data):
        segments = {}
        problems = []
        for request in otlp.read_file(io.BytesIO(data), problems.append):
            for segment in otlp.split(request).segments:
                segments.setdefault(segment.trace_id, []).append(segment)
        if data.startswith((b"\x1f\x8b", zstandard.FRAME_HEADER)) and not problems:
            list(otlp.read_file(io.BytesIO(data[:-1]), problems.append))
            require(problems or data.endswith(bytes(9)), "a packed file cut short is reported")
        earlier = []
        for trace_id, its_segments in segments.items():
            if (evidence := otlp.read_evidence(trace_id, its_segments)).spans:
                trace, folder = read_trace(evidence), sample_statutes()
                verdicts = verify(trace.answer or "", folder, on=DAY)
                found = check(trace, Context(earlier.copy, verdicts, folder.names))
                costs = prices.costs(trace)
                result_of(trace, found, costs, verdicts)
                for finding in found:
                    finding.as_json("ko")
                earlier.insert(0, trace)


class Bundles:
    """A bundle is refused with a cause, or holds just the files that were signed."""

    FILES = (("report.html", "민법 제750조".encode() * 9), ("findings.json", b"[]\n"))

    def __init__(self, options, scratch):
        digests = {name: hashlib.sha256(content).hexdigest() for name, content in self.FILES}
        key = SigningSettings(signing_key=scratch / "key.pem")
        self.manifest = signing.sign(key, "bundle", {"trace_id": "1", "files": digests})

    def make(self, rng):
        files = dict(self.FILES) | {bundles.MANIFEST: self.manifest}
        if (chance := rng.random()) < 0.2:
            files[bundles.MANIFEST] = encoded(dumps(reshaped(rng, json.loads(self.manifest))))
        elif chance < 0.4:
            name = rng.choice((*files, "extra"))
            files[name] = damaged(rng, files.get(name, b""))
        packed, folder = io.BytesIO(), rng.choice(("", "", "answer/"))
        method = rng.choice((zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_LZMA))
        with zipfile.ZipFile(packed, "w", method) as archive:
            for name, content in files.items():
                archive.writestr(folder + name, content)
        return packed.getvalue() if chance < 0.4 else damaged(rng, packed.getvalue())

    def run(self, data):
        try:
            bundles.check_bundle(io.BytesIO(data))
        except (signing.Unsound, UserError):
            return
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            held = [(Path(name).name, archive.read(name)) for name in archive.namelist()]
        others = [file for file in held if file[0] != bundles.MANIFEST]
        require(sorted(others) == sorted(self.FILES), "a bundle that verifies holds the same files")
