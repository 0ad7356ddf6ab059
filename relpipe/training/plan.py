"""The training plan that the driver passes to the workers, as files in a folder of the lake."""

from dataclasses import asdict, dataclass

from relpipe.lake.store import Store

INITIAL_MODEL = "initial"
_FILE = "plan.json"


@dataclass(frozen=True)
class Shard:
    """One worker's share of a split."""

    store: Store
    files: list[str]
    n_bags: int


@dataclass(frozen=True)
class Plan:
    store: Store
    train: list[Shard]
    valid: list[Shard]
    seed: int

    def save(self) -> None:
        """Call this after writing the shards, so that any plan that loads is complete."""
        self.store.write_json(_FILE, asdict(self))

    @classmethod
    def load(cls, store: Store) -> "Plan | None":
        if not (saved := store.read_json(_FILE)):
            return None
        train, valid = (
            [Shard(store, shard["files"], shard["n_bags"]) for shard in saved[split]]
            for split in ("train", "valid")
        )
        return cls(store, train, valid, saved["seed"])
