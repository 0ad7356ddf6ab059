comment: One row per relation in the facts table, with its calibration.
columns:
  relation:
    type: string
    comment: The relation.
  threshold:
    type: double
    comment: Minimum probability of an accepted fact, chosen to reach score.precision. It is the same for every relation.
  support:
    type: long
    comment: Number of the relation's facts on held-out pairs that would reach the threshold if the KB lacked them.
  expected_precision:
    type: double
    comment: Mean probability of the relation's accepted, unreviewed facts that the KB lacks; null if there are none, or too few held-out KB facts and reviews.
  kb_precision:
    type: double
    comment: The share of the facts counted in support that the KB holds.
  n_reviews:
    type: long
    comment: Number of verdicts, on facts that the KB lacks, used to correct the calibration.
  slope:
    type: double
    comment: Coefficient of the score's log-odds in the calibration of facts that the checker has not read.
  intercept:
    type: double
    comment: Intercept of that calibration.
  symmetric:
    type: boolean
    comment: Whether the relation holds both ways. Each fact is then listed once, with the lower id as the head.
  inverse:
    type: string
    comment: The relation with head and tail swapped. Its facts are reversed and listed under this relation.
  single_valued:
    type: boolean
    comment: Whether a head has one tail at most.
  inverse_single_valued:
    type: boolean
    comment: Whether its inverse is single-valued, so that a tail has one head at most.
  precision_low:
    type: double
    comment: Lower end of the 95% interval of expected_precision.
  precision_high:
    type: double
    comment: Upper end of that interval.
  phrase:
    type: string
    comment: The relation in words, as given to the checker; null if there is no checker.
  checker_weight:
    type: double
    comment: How much the checker's verdict counts, from 0 for not at all to about 1.
  head_types:
    type: [string]
    comment: The types that the head may have, declared or inferred; empty for any.
  tail_types:
    type: [string]
    comment: The types that the tail may have, declared or inferred; empty for any.
  calibration:
    type: string
    comment: "JSON: every weight of its calibration."
  head_kinds:
    type: [string]
    comment: The kinds that a new entity may be of as the head; empty for any.
  tail_kinds:
    type: [string]
    comment: The kinds that a new entity may be of as the tail; empty for any.
