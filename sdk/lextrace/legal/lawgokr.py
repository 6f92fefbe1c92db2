"""The law.go.kr Open API as a source of statutes and cases."""

from lextrace.legal.korea._lawgokr.source import LawGoKr, Lookup

__all__ = ["LawGoKr", "Lookup"]
