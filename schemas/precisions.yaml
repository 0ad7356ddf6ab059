comment: One row per relation and threshold, with the number and precision of the facts that the threshold would accept. It counts only unreviewed facts that the KB lacks.
columns:
  relation:
    type: string
    comment: The relation, or null for all together.
  threshold:
    type: double
    comment: Minimum probability.
  facts:
    type: long
    comment: Facts at or above the threshold.
  expected_precision:
    type: double
    comment: Mean probability of those facts; null if there are too few held-out KB facts and reviews to estimate it.
  precision_low:
    type: double
    comment: Lower end of the 95% interval of expected_precision.
  precision_high:
    type: double
    comment: Upper end of that interval.
  support:
    type: long
    comment: Number of facts on held-out pairs that would reach the threshold if the KB lacked them.
  kb_precision:
    type: double
    comment: The share of the facts counted in support that the KB holds.
  is_measured:
    type: boolean
    comment: Whether there are enough held-out KB facts and reviews to promise a precision.
  is_checked:
    type: boolean
    comment: Whether the checker read enough facts for the probabilities to rest on it too.
