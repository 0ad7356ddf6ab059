comment: One row per entity of the KB.
columns:
  entity_id:
    type: string
    comment: The KB's id.
  name:
    type: string
    comment: Main name.
  aliases:
    type: [string]
    comment: Other names.
  description:
    type: string
    comment: Description, if the KB has one.
  types:
    type: [string]
    comment: Types, if the KB has them.
  page:
    type: string
    comment: Title of its encyclopedia article, if the KB has one.
  is_new:
    type: boolean
    comment: Whether the KB lacks it, and linker.discover found it.
  kind:
    type: string
    comment: With linker.discover, whether the text mostly shows it as a person, place, organisation or other.
  n_mentions:
    type: long
    comment: With linker.discover, its mentions in all corpora; null if it has none.
  n_docs:
    type: long
    comment: With linker.discover, the documents that mention it; null if none does.
  former_ids:
    type: [string]
    comment: The ids that it had as a new entity, before the KB gained it.
