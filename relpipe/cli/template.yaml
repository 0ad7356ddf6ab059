# Paths are files, folders, globs or URIs, relative to this file. Files may be compressed.
lake: lake                    # where the tables and models go
# device: cpu                 # use no GPU, even where there is one

corpus:
  paths: [corpus]             # JSON lines, CSV or Parquet with id, title and text; text or HTML files
  # columns: {id: 1, text: body}   # other headings, or positions from 1
  # encoding: cp1252          # if the files are not UTF-8

kb:
  triples: kb/triples.tsv     # head, relation, tail
  entities: kb/entities.tsv   # id, name, aliases separated by |; leave out if triples hold names
  # relations: kb/relations.tsv   # relation, name: which to extract; all of them if left out

linker:
  discover: true              # also find the people, places and organisations that the KB lacks

# relations:
#   acquired: {phrase: "{head} bought {tail}."}   # enough to learn a relation with few triples or none

# model:
#   name: shtcnn
#   vectors: glove.6B.50d.txt # pretrained word vectors

# checker:
#   model: none               # by default, train downloads an entailment model (370 MB)
# train:
#   workers: 1                # one per GPU

# score:
#   precision: 0.9            # the share of accepted new facts that must be right; 0.8 by default
#   corpora:                  # further text to find facts in
#     news: {paths: [news]}
