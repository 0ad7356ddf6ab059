"""Pinning a Hugging Face model, whose branches can move, to one commit."""

from pathlib import Path


def pinned(source: str) -> tuple[str, str | None]:
    """Split `owner/model` or `owner/model@revision` into its id and commit. A folder has none."""
    from huggingface_hub import hf_hub_download

    if Path(source).is_absolute():
        return source, None
    name, _, revision = source.partition("@")
    # The cache keeps each commit's files in a folder named after it.
    return name, Path(hf_hub_download(name, "config.json", revision=revision or None)).parent.name


def at_commit(source: str) -> str:
    """As `owner/model@commit`. A folder stays as it is."""
    return "@".join(filter(None, pinned(source)))
