import os
import time

import pytest

from relpipe.config import load_config
from relpipe.errors import UserError
from relpipe.lake import registry
from relpipe.lake.tables import Lake
from relpipe.stages.maintain import maintain


@pytest.fixture
def lake(tmp_path):
    return Lake.upgraded(tmp_path / "lake", create=True)


def add(lake, day, preset="shtcnn", checker=None):
    model_id = f"202601{day:02}-000000-0000-{preset}"
    card = {"checker": checker and {"digest": checker}}
    lake.store.write_json(f"models/{model_id}/{registry.CARD_FILE}", card)
    registry.promote(lake, model_id)
    return model_id


def test_rolling_back_undoes_each_promotion_in_turn(lake):
    first, second, _ = (add(lake, day) for day in (1, 2, 3))
    assert [registry.roll_back(lake), registry.roll_back(lake)] == [second, first]
    with pytest.raises(UserError, match="no model was current before"):
        registry.roll_back(lake)
    assert registry.current(lake) == first


def test_maintain_deletes_only_the_old_models_checkers_and_indexes_that_nothing_uses(
    lake, tmp_path
):
    teacher, unused = add(lake, 1), add(lake, 2, checker="a" * 16)
    only_one, recent = add(lake, 3, "pcnn-att", checker="b" * 16), add(lake, 4)
    rollbacks_and_current = [add(lake, day) for day in (5, 6, 7, 8)]
    gone = [f"models/checkers/{'a' * 16}-vocab.txt", f"indexes/names-{'0' * 16}.arrow"]
    kept = [f"models/checkers/{'b' * 16}-vocab.txt", f"indexes/names-{'1' * 16}.arrow"]
    kept += ["indexes/mine.txt"]
    gone += [f"tensorboard/{unused}/events"]
    for name in gone + kept:
        lake.store.write(name, b"x")
    lake.store.write_json("published.json", {"name_index": f"names-{'1' * 16}.arrow"})
    for file in tmp_path.rglob("*"):
        if recent not in str(file):
            os.utime(file, (time.time() - 10 * 86400,) * 2)

    config = load_config({"lake": lake.root, "model": {"teacher": teacher}})
    assert maintain(config, keep_days=30).counts["models_deleted"] == 0
    assert maintain(config).counts["models_deleted"] == 1
    assert registry.model_ids(lake) == [teacher, only_one, recent, *rollbacks_and_current]
    assert [name for name in gone + kept if lake.store.exists(name)] == kept
