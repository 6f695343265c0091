# Puts a log's users in k clusters by the words of the items that they took.
#
# Needs interactions, and a file of items with text such as genres or tags:
#   sluice run clusters-by-words --set data=ratings.csv --set items=movies.csv \
#     --set text=genres
extends: clusters.yaml
name: clusters-by-words
params:
  items: null
  text: null # the column to read; --set words.columns=[a,b] names several
stages:
  catalogue:
    filter: ingest.table
    path: ${items}
    as: items
    encoding: ${encoding}
    columns: {item: "${item_column}"}
  words:
    filter: features.words
    from: catalogue
    columns: ${text}
  tastes:
    from: {rows: log, vectors: words}
  keep_words:
    filter: write.fitted
    from: words.fitted
    path: words.sluice
