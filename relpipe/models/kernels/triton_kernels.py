"""Triton kernels, launched by `gpu`. Each program computes one block of one row of the result."""

import triton
import triton.language as tl
from triton.language import tensor as Pointer


@triton.jit
def pool(
    word_part: Pointer,
    position_part: Pointer,
    scale: Pointer,  # or None
    bias: Pointer,
    tokens: Pointer,
    offsets: Pointer,
    sentence: Pointer,
    spans: Pointer,
    cuts: Pointer,
    pooled: Pointer,
    winners: Pointer,  # or None
    distances: tl.constexpr,
    window: tl.constexpr,
    width: tl.constexpr,
    banks: tl.constexpr,
    pieces: tl.constexpr,
    filters: tl.constexpr,
    block: tl.constexpr,
) -> None:
    row, f = _own_block(block)
    i, piece, column = row // (banks * pieces), row % pieces, row // pieces % banks * filters + f
    first, n = _sentence_of(i, offsets, sentence)
    own_cuts = cuts + row // pieces * (pieces - 1) + piece
    begin = tl.load(own_cuts - 1, piece > 0, 0).to(tl.int32)
    end = tl.where(piece < pieces - 1, tl.load(own_cuts, piece < pieces - 1, 0), n + window - 1)
    head_start, head_end, tail_start, tail_end = _spans_of(i, spans)

    best, winner = tl.full([block], float("-inf"), tl.float32), tl.full([block], -1, tl.int32)
    j = begin
    while j < end:
        value = tl.zeros([block], tl.float32)
        for tap in tl.static_range(window):
            place = j - window + 1 + tap
            is_token = (place >= 0) & (place < n)
            word = tl.load(tokens + first + place, is_token, 0)
            head = _distance_row(place, head_start, head_end, distances)
            tail = _distance_row(place, tail_start, tail_end, distances) + distances
            wanted, at = is_token & (f < filters), tap * width + column
            value += tl.load(word_part + word * window * width + at, wanted, 0).to(tl.float32)
            value += tl.load(position_part + head * window * width + at, wanted, 0).to(tl.float32)
            value += tl.load(position_part + tail * window * width + at, wanted, 0).to(tl.float32)
        winner = tl.where(value > best, j, winner)
        best = tl.where(best >= value, best, value)
        j += 1

    best = tl.where(begin < end, best, 0.0)
    if scale is not None:
        best *= tl.load(scale + column, f < filters)
    best += tl.load(bias + column, f < filters)
    tl.store(pooled + row * filters + f, tl.where(best < 0, 0.0, best), f < filters)
    if winners is not None:
        tl.store(winners + row * filters + f, winner, f < filters)


@triton.jit
def pool_backward(
    gradient: Pointer,
    winners: Pointer,
    tokens: Pointer,
    offsets: Pointer,
    sentence: Pointer,
    spans: Pointer,
    d_word_part: Pointer,
    d_position_part: Pointer,
    distances: tl.constexpr,
    window: tl.constexpr,
    width: tl.constexpr,
    banks: tl.constexpr,
    pieces: tl.constexpr,
    filters: tl.constexpr,
    block: tl.constexpr,
) -> None:
    """Add each gradient to the word and position parts of the window that gave the maximum."""
    row, f = _own_block(block)
    i, column = row // (banks * pieces), row // pieces % banks * filters + f
    first, n = _sentence_of(i, offsets, sentence)
    head_start, head_end, tail_start, tail_end = _spans_of(i, spans)
    share = tl.load(gradient + row * filters + f, f < filters, 0).to(tl.float32)
    winner = tl.load(winners + row * filters + f, f < filters, -1)
    for tap in tl.static_range(window):
        place = winner - window + 1 + tap
        wanted, at = (share != 0) & (place >= 0) & (place < n), tap * width + column
        word = tl.load(tokens + first + place, wanted, 0)
        head = _distance_row(place, head_start, head_end, distances)
        tail = _distance_row(place, tail_start, tail_end, distances) + distances
        tl.atomic_add(d_word_part + word * window * width + at, share, wanted, "relaxed")
        tl.atomic_add(d_position_part + head * window * width + at, share, wanted, "relaxed")
        tl.atomic_add(d_position_part + tail * window * width + at, share, wanted, "relaxed")


@triton.jit
def span_sums(
    vectors: Pointer,
    tokens: Pointer,
    spans: Pointer,
    sums: Pointer,
    dim: tl.constexpr,
    block: tl.constexpr,
) -> None:
    row, d = _own_block(block)
    place, end = tl.load(spans + 2 * row), tl.load(spans + 2 * row + 1)
    total = tl.zeros([block], tl.float32)
    while place < end:
        total += tl.load(vectors + tl.load(tokens + place) * dim + d, d < dim, 0)
        place += 1
    tl.store(sums + row * dim + d, total, d < dim)


@triton.jit
def span_sums_backward(
    gradient: Pointer,
    tokens: Pointer,
    spans: Pointer,
    d_vectors: Pointer,
    dim: tl.constexpr,
    block: tl.constexpr,
) -> None:
    row, d = _own_block(block)
    place, end = tl.load(spans + 2 * row), tl.load(spans + 2 * row + 1)
    share = tl.load(gradient + row * dim + d, d < dim, 0)
    while place < end:
        tl.atomic_add(d_vectors + tl.load(tokens + place) * dim + d, share, d < dim, "relaxed")
        place += 1


@triton.jit
def _own_block(block: tl.constexpr) -> tuple[tl.tensor, tl.tensor]:
    return tl.program_id(0).to(tl.int64), tl.program_id(1) * block + tl.arange(0, block)


@triton.jit
def _sentence_of(i: tl.tensor, offsets: Pointer, sentence: Pointer) -> tuple[tl.tensor, tl.tensor]:
    """Return the first token and the length of instance i's sentence."""
    own = offsets + tl.load(sentence + i)
    return tl.load(own), (tl.load(own + 1) - tl.load(own)).to(tl.int32)


@triton.jit
def _spans_of(i: tl.tensor, spans: Pointer) -> tuple[tl.tensor, ...]:
    return (
        tl.load(spans + 4 * i).to(tl.int32),
        tl.load(spans + 4 * i + 1).to(tl.int32),
        tl.load(spans + 4 * i + 2).to(tl.int32),
        tl.load(spans + 4 * i + 3).to(tl.int32),
    )


@triton.jit
def _distance_row(
    place: tl.tensor, start: tl.tensor, end: tl.tensor, distances: tl.constexpr
) -> tl.tensor:
    distance = place - tl.minimum(tl.maximum(place, start), end - 1)
    return tl.minimum(tl.maximum(distance + distances // 2, 0), distances - 1)
