# Holds out the end of each user's history, trains on the rest, and scores the lists.
#
# Needs one file of interactions, such as MovieLens's ratings.csv:
#   sluice run pipelines/holdout.yaml --set data=ratings.csv --set model=ease
name: holdout
params:
  data: null
  model: ease
  k: 10
stages:
  log:
    filter: ingest.table
    path: ${data}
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
