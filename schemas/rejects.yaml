comment: One row per input record that was not used, as of the last time that its input was read.
partition_by: [input]
columns:
  input:
    type: string
    comment: "What was being read: kb, dataset, or corpus.NAME."
  file:
    type: string
    comment: File of the record.
  line:
    type: long
    comment: Line where the record starts, from 1.
  reason:
    type: string
    comment: Why it was not used.
  severity:
    type: string
    comment: bad if the record counts towards max_reject_share, or expected for a valid record that relpipe does not use.
