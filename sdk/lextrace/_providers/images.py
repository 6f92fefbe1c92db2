"""The content blocks that every format has, each in its own spelling: text and images."""

from typing import Any

from lextrace._providers.envelopes import as_blocks
from lextrace._providers.parts import kind_of

_INLINE = ";base64,"


def for_openai(content: Any) -> list[Any]:
    return [_openai_image(block) or _unstreamed(block) for block in as_blocks(content)]


def for_anthropic(content: Any) -> list[Any]:
    return [_anthropic_image(block) or _unstreamed(block) for block in as_blocks(content)]


def _unstreamed(block: Any) -> Any:
    """LangChain leaves a streamed block's index on it, which a provider does not accept."""
    if not isinstance(block, dict):
        return block
    return {key: value for key, value in block.items() if key != "index"}


def _image_url(block: Any) -> Any:
    if kind_of(block) == "image_url":
        image = block.get("image_url")
        return image.get("url") if isinstance(image, dict) else image
    if kind_of(block) != "image":
        return None
    source = block.get("source", block)
    media_type = source.get("media_type", source.get("mime_type"))
    data = source.get("data", source.get("base64"))
    return f"data:{media_type}{_INLINE}{data}" if media_type and data else source.get("url")


def _openai_image(block: Any) -> dict[str, Any] | None:
    url = _image_url(block) if kind_of(block) == "image" else None
    return {"type": "image_url", "image_url": {"url": url}} if url else None


def _anthropic_image(block: Any) -> dict[str, Any] | None:
    url = _image_url(block)
    if not url or "source" in block:
        return None
    source = {"type": "url", "url": url}
    if url.startswith("data:") and _INLINE in url:
        media_type, _, data = url.removeprefix("data:").partition(_INLINE)
        source = {"type": "base64", "media_type": media_type, "data": data}
    return {"type": "image", "source": source}
