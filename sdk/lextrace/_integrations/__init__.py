"""The adapters that put the guards into other libraries."""
