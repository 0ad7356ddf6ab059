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
