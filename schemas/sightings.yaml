comment: With linker.discover, one row per entity in each document.
partition_by: [corpus]
columns:
  corpus:
    type: string
    comment: Name of the corpus.
  doc_id:
    type: string
    comment: Document that mentions the entity.
  entity_id:
    type: string
    comment: The entity, as the other tables have it.
  is_new:
    type: boolean
    comment: Whether the KB lacks it.
  found_id:
    type: string
    comment: Its id before namesakes were told apart.
  former_id:
    type: string
    comment: Its id as a new entity, if the KB has since gained it.
  name:
    type: string
    comment: Its name in this document.
  spellings:
    type: [string]
    comment: The distinct words of its mentions, other than pronouns.
  kind:
    type: string
    comment: person, place, organisation or other, going by this document.
  n_mentions:
    type: integer
    comment: Its mentions in this document.
  qualifier:
    type: long
    comment: For a new entity, a hash of the region after its name or of its title's qualifier; else 0.
  cues:
    type: [integer]
    comment: For a new entity, hashes of the uncommon words near its first mention.
