comment: One row per relation and threshold, with the facts that the threshold would accept. It counts unreviewed facts that the KB lacks.
columns:
  relation:
    type: string
    comment: The relation, or null for all together.
  threshold:
    type: double
    comment: Least probability.
  facts:
    type: long
    comment: Facts at or above the threshold.
  expected_precision:
    type: double
    comment: Their mean probability; null where there is too little to go on.
  precision_low:
    type: double
    comment: Lower end of its 95% interval.
  precision_high:
    type: double
    comment: Upper end of that interval.
  support:
    type: long
    comment: Facts on held-out pairs that reach the threshold when rated as if the KB lacked them.
  kb_precision:
    type: double
    comment: The share of those that the KB holds.
  is_measured:
    type: boolean
    comment: Whether enough held-out KB facts and reviews stand behind it to promise a precision.
