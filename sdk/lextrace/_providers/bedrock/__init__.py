"""Amazon Bedrock: Converse, and the binary framing of its streams."""
