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
    stride: tl.constexpr,
    block: tl.constexpr,
) -> None:
    """Each step computes `stride` outputs. Integer parts are summed as integers."""
    row, f = _own_block(block)
    i, piece = row // (banks * pieces), row % pieces
    column = f if banks == 1 else row // pieces % banks * filters + f
    # Reading on into the padding keeps the loads 16 bytes wide.
    is_read = (f < (filters + 7) // 8 * 8 if banks == 1 else f < filters)[None, :]
    first, n = _sentence_of(i, offsets, sentence)
    own_cuts = cuts + row // pieces * (pieces - 1) + piece
    begin = tl.load(own_cuts - 1, piece > 0, 0).to(tl.int32)
    end = tl.where(piece < pieces - 1, tl.load(own_cuts, piece < pieces - 1, 0), n + window - 1)
    end = end.to(tl.int32)
    head_start, head_end, tail_start, tail_end = _spans_of(i, spans)

    if scale is None:
        best = tl.full([stride, block], float("-inf"), tl.float32)
    else:
        best = tl.full([stride, block], -(2**30), tl.int32)
    winner, step = tl.full([stride, block], -1, tl.int32), begin
    while step < end:
        j = tl.minimum(step + tl.arange(0, stride), end - 1)[:, None]
        value = tl.zeros_like(best)
        for tap in tl.static_range(window):
            place = j - window + 1 + tap
            is_token = (place >= 0) & (place < n)
            word = tl.load(tokens + first + place, is_token, 0)
            head = _distance_row(place, head_start, head_end, distances)
            tail = _distance_row(place, tail_start, tail_end, distances) + distances
            wanted, at = is_token & is_read, tap * width + column[None, :]
            value += tl.load(word_part + word * window * width + at, wanted, 0).to(best.dtype)
            value += tl.load(position_part + head * window * width + at, wanted, 0).to(best.dtype)
            value += tl.load(position_part + tail * window * width + at, wanted, 0).to(best.dtype)
        winner = tl.where(value > best, j, winner)
        best = tl.maximum(best, value)
        step += stride

    if winners is not None:
        is_best = best == tl.max(best, 0)[None, :]
        earliest = tl.min(tl.where(is_best, winner, n + window), 0)
        tl.store(winners + row * filters + f, earliest, f < filters)
    best = tl.where(begin < end, tl.max(best, 0).to(tl.float32), 0.0)
    if scale is not None:
        best *= tl.load(scale + column, f < filters)
    best += tl.load(bias + column, f < filters)
    tl.store(pooled + row * filters + f, tl.where(best < 0, 0.0, best), f < filters)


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
def own_query_scores(
    attention: Pointer,
    logits: Pointer,
    offsets: Pointer,
    scores: Pointer,
    classes: tl.constexpr,
    all_classes: tl.constexpr,
    block: tl.constexpr,
) -> None:
    """A block of one bag's queries. The [queries, classes] means never leave the registers."""
    bag, query = _own_block(block)
    c = tl.arange(0, all_classes)
    means, _ = _attended_means(attention, logits, offsets + bag, query, c, classes)
    own = tl.sum(tl.where(query[:, None] == c[None, :], means, 0.0), 1)
    tl.store(
        scores + bag * classes + query, own - _log_sum_exp(means, c < classes), query < classes
    )


@triton.jit
def own_query_scores_backward(
    gradient: Pointer,
    attention: Pointer,
    logits: Pointer,
    offsets: Pointer,
    d_attention: Pointer,
    d_logits: Pointer,
    classes: tl.constexpr,
    all_classes: tl.constexpr,
    block: tl.constexpr,
) -> None:
    bag, query = _own_block(block)
    c = tl.arange(0, all_classes)
    share = tl.load(gradient + bag * classes + query, query < classes, 0)
    if tl.max(tl.abs(share), 0) != 0:  # Only a bag's labels have a gradient.
        means, log_total = _attended_means(attention, logits, offsets + bag, query, c, classes)
        chances = tl.exp(means - _log_sum_exp(means, c < classes)[:, None])
        d_means = share[:, None] * (tl.where(query[:, None] == c[None, :], 1.0, 0.0) - chances)
        d_means = tl.where((c < classes)[None, :], d_means, 0.0)
        row, end = tl.load(offsets + bag), tl.load(offsets + bag + 1)
        while row < end:
            at = row * classes
            weight = tl.exp(tl.load(attention + at + query, query < classes, 0) - log_total)
            apart = tl.load(logits + at + c, c < classes, 0)[None, :] - means
            tl.store(d_attention + at + query, weight * tl.sum(d_means * apart, 1), query < classes)
            d_own = tl.sum(weight[:, None] * d_means, 0)
            tl.atomic_add(d_logits + at + c, d_own, c < classes, "relaxed")
            row += 1


@triton.jit
def _attended_means(
    attention: Pointer,
    logits: Pointer,
    bounds: Pointer,
    query: tl.tensor,
    c: tl.tensor,
    classes: tl.constexpr,
) -> tuple[tl.tensor, tl.tensor]:
    """Return the softmax-weighted means, and the logsumexp of the attention, in one pass."""
    row, end = tl.load(bounds), tl.load(bounds + 1)
    peak, total = tl.full(query.shape, float("-inf"), tl.float32), tl.zeros(query.shape, tl.float32)
    sums = tl.zeros([query.shape[0], c.shape[0]], tl.float32)
    while row < end:
        own = tl.load(attention + row * classes + query, query < classes, 0)
        values = tl.load(logits + row * classes + c, c < classes, 0)
        higher = tl.maximum(peak, own)
        kept, weight = tl.exp(peak - higher), tl.exp(own - higher)
        sums = sums * kept[:, None] + weight[:, None] * values[None, :]
        peak, total = higher, total * kept + weight
        row += 1
    return sums * (1 / total)[:, None], peak + tl.log(total)


@triton.jit
def _log_sum_exp(rows: tl.tensor, counts: tl.tensor) -> tl.tensor:
    rows = tl.where(counts[None, :], rows, float("-inf"))
    peak = tl.max(rows, 1)
    return peak + tl.log(tl.sum(tl.exp(rows - peak[:, None]), 1))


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
