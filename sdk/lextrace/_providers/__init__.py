"""Each provider's wire format, read in one place. Nothing here imports a provider's SDK at load.

A provider's package holds up to three readers:

    messages    the messages of a request, as OpenTelemetry's GenAI convention spells them
    replies     a reply, streamed or whole (OpenAI has two APIs: `chat` and `responses`)
    envelopes   a message to and from an `Envelope`, with nothing lost

`messages` and `protocols` at this level choose among the providers.
"""
