"""The way in for spans and logs, whether sent or imported: decoding, redaction and intake."""
