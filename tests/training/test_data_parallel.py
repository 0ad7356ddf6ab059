import os
import subprocess
import sys

import numpy as np
import pytest
import torch
import two_ranks


@pytest.fixture(scope="module")
def ranks(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ranks")
    env = os.environ | {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"}
    started = [
        subprocess.Popen([sys.executable, two_ranks.__file__, rank, folder], env=env)
        for rank in "01"
    ]
    try:
        assert [process.wait(300) for process in started] == [0, 0]
    finally:
        for process in started:
            process.kill()
    return [torch.load(folder / f"{rank}.pt") for rank in "01"]


def test_no_sparse_tensor_and_no_whole_word_table_reaches_a_collective(ranks):
    for weights, sent in ranks:
        operators, layouts, sizes = zip(*sent, strict=True)
        assert {"c10d::allreduce_", "c10d::allgather_"} <= set(operators)
        assert set(layouts) == {"torch.strided"}
        assert max(sizes) < weights["words"].numel() / 10


def test_two_ranks_take_the_step_that_one_takes_on_both_their_batches(ranks):
    (first, _), (second, _) = ranks
    torch.testing.assert_close(first, second, atol=0, rtol=0)
    torch.testing.assert_close(first, two_ranks.step_on(np.arange(6))[0], atol=1e-5, rtol=1e-4)
