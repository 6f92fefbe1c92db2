"""The version of both distributions, `lextrace` and `lextrace-sdk`."""

VERSION = "0.2.0"
