comment: One row per document read.
partition_by: [corpus]
columns:
  corpus:
    type: string
    comment: Name of the corpus.
  doc_id:
    type: string
    comment: The source's own id, unique within the corpus.
  title:
    type: string
    comment: Title, if the source has one.
  url:
    type: string
    comment: URL, if the source has one.
  source:
    type: string
    comment: File that the document came from.
  line:
    type: long
    comment: Line of that file where the document starts.
  n_sentences:
    type: integer
    comment: Sentences in the document, with or without a mention.
  digest:
    type: long
    comment: Hash of the title, text and any mentions in the input, used to detect changes.
