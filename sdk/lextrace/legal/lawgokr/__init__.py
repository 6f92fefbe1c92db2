"""The law.go.kr Open API as a source of statutes and cases."""

from lextrace.legal.lawgokr.source import LawGoKr, Lookup

__all__ = ["LawGoKr", "Lookup"]
