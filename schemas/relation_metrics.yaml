comment: One row per relation of facts, with its calibration.
columns:
  relation:
    type: string
    comment: The relation.
  threshold:
    type: double
    comment: Least score at which its facts are accepted, so as to reach score.precision.
  support:
    type: long
    comment: Its facts on validation pairs at or above the threshold.
  expected_precision:
    type: double
    comment: Their mean probability; null if there are none. Without reviews it is a lower bound.
  kb_precision:
    type: double
    comment: The share of them that the KB holds.
  n_reviews:
    type: long
    comment: Verdicts, on facts that the KB lacks, that corrected its calibration.
  slope:
    type: double
    comment: The probability's log-odds are slope times the score's log-odds, plus intercept.
  intercept:
    type: double
    comment: See slope.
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
