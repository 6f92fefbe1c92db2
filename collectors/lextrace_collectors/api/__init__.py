"""What other programs get from lextrace: the read API and alerts by webhook."""
