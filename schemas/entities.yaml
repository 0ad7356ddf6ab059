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
