comment: One row per relation of facts, with its calibration.
columns:
  relation:
    type: string
    comment: The relation.
  threshold:
    type: double
    comment: Least probability at which facts are accepted, so as to reach score.precision. It is the same for every relation.
  support:
    type: long
    comment: Its facts on held-out pairs that reach the threshold when rated as if the KB lacked them.
  expected_precision:
    type: double
    comment: The mean probability of its accepted, unreviewed facts that the KB lacks; null if there are none, or too little to go on.
  kb_precision:
    type: double
    comment: The share of its support that the KB holds.
  n_reviews:
    type: long
    comment: Verdicts, on facts that the KB lacks, that corrected its calibration.
  slope:
    type: double
    comment: The weight of the score's log-odds in those of a fact that the checker has not read.
  intercept:
    type: double
    comment: The constant in that sum.
  symmetric:
    type: boolean
    comment: Whether it holds both ways. Its facts are then listed once, with the lower id as the head.
  inverse:
    type: string
    comment: Its name from the other side. Facts under that name are listed under this one.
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
    comment: The relation in words, as the checker was asked it; null with no checker.
  checker_weight:
    type: double
    comment: How much the checker's verdict counts, from 0 for not at all to about 1.
  head_types:
    type: [string]
    comment: The types that its head may have, declared or inferred; empty for any.
  tail_types:
    type: [string]
    comment: The same for its tail.
  calibration:
    type: string
    comment: "JSON: every weight of its calibration."
