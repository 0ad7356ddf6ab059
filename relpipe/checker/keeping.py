"""An entailment model's files: fetched once, and kept beside the lake's models that use them."""

import hashlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import torch

from relpipe.checker.questions import Ask
from relpipe.errors import UserError
from relpipe.lake.store import Store
from relpipe.models.hub import pinned
from relpipe.models.model import KeptChecker
from relpipe.progress import Progress

_WANTED = ["*.json", "*.safetensors", "*.model", "*.txt"]


def keep(source: str, store: Store, earlier: KeptChecker | None, progress: Progress) -> KeptChecker:
    """`source` is a folder or a Hugging Face id. The `earlier` one is not fetched again."""
    is_folder = Path(source).is_absolute()
    if not is_folder and earlier and earlier.source == source and _is_whole(earlier, store):
        return earlier
    with _explained(source):
        folder = Path(source) if is_folder else _downloaded(source, progress)
        files = sorted(file for pattern in _WANTED for file in folder.glob(pattern))
        _require_entailment_model(folder, files)
    digest = hashlib.sha256()
    for file in files:
        with file.open("rb") as content:
            digest.update(hashlib.file_digest(content, "sha256").digest())
    kept = KeptChecker(
        source=source,
        revision=None if is_folder else folder.name,
        digest=digest.hexdigest()[:16],
        files=[file.name for file in files],
    )
    if not _is_whole(kept, store):
        for file in files:
            store.write(_stored_name(kept, file.name), file)
    return kept


def local_files(kept: KeptChecker, store: Store) -> dict[str, Path]:
    """By the names that the model's own folder gave them."""
    if not _is_whole(kept, store):
        raise UserError(
            f"{store.uri('models/checkers')} lacks this model's checker; run `relpipe train`, "
            "or set checker.model: none"
        )
    return {name: store.local(_stored_name(kept, name)) for name in kept.files}


def load(files: Mapping[str, Path | str], device: torch.device) -> Ask:
    from relpipe.models.entailment import Entailment  # slow to import

    with TemporaryDirectory(prefix="relpipe-") as folder, _explained("the checker"):
        for name, file in files.items():
            Path(folder, name).symlink_to(file)
        model = Entailment(folder, device)
    return lambda asked: model([each.sentence for each in asked], [each.claim for each in asked])


def _stored_name(kept: KeptChecker, file: str) -> str:
    # Spark copies files to executors by name, so two checkers' names must differ.
    return f"models/checkers/{kept.digest}-{file}"


def _is_whole(kept: KeptChecker, store: Store) -> bool:
    return all(store.exists(_stored_name(kept, name)) for name in kept.files)


def _downloaded(source: str, progress: Progress) -> Path:
    from huggingface_hub import snapshot_download, try_to_load_from_cache
    from huggingface_hub.utils import disable_progress_bars

    disable_progress_bars()
    name, commit = pinned(source)
    if not isinstance(try_to_load_from_cache(name, "model.safetensors", revision=commit), str):
        progress.note(f"Downloading the checker {source} from Hugging Face, once")
    return Path(
        snapshot_download(name, revision=commit, allow_patterns=_WANTED, ignore_patterns="*/*")
    )


def _require_entailment_model(folder: Path, files: list[Path]) -> None:
    from transformers import AutoConfig

    from relpipe.models.entailment import entailment_class

    if not any(file.suffix == ".safetensors" for file in files):
        raise ValueError("it is no folder with weights as safetensors")
    entailment_class(AutoConfig.from_pretrained(folder, trust_remote_code=False))


@contextmanager
def _explained(source: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # The hub's client has no one class of error.
        cause = " ".join(str(error).split())[:200]
        raise UserError(
            f"checker.model: {source} cannot be loaded: {cause}\n"
            "Name a folder that holds an entailment model, or set checker.model: none"
        ) from None
