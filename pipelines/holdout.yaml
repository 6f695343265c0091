# Holds out the end of each user's history, trains on the rest, and scores the lists.
#
# Needs one file of interactions, such as MovieLens's ratings.csv:
#   sluice run holdout --set data=ratings.csv --set model=ease
name: holdout
params:
  data: null
  model: ease
  k: 10
  # A column is found by its usual names while its param is empty.
  user_column: ""
  item_column: ""
  rating_column: ""
  count_column: ""
  time_column: ""
  encoding: "" # such as CP949, for a file that is not UTF-8
  format: auto
stages:
  log:
    filter: ingest.table
    path: ${data}
    format: ${format}
    encoding: ${encoding}
    columns:
      user: ${user_column}
      item: ${item_column}
      rating: ${rating_column}
      count: ${count_column}
      time: ${time_column}
  split:
    filter: clean.split
    from: log
    test: 0.2
  fit:
    filter: train.${model}
    from: split.train
  top:
    filter: predict.top
    from: {model: fit, users: split.test}
    k: ${k}
  quality:
    filter: evaluate.ranking
    from: {ranked: top, truth: split.test, train: split.train}
    k: ${k}
  save:
    filter: write.table
    from: top
    path: recommendations.csv
