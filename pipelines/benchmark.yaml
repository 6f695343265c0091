# Trains one model on a published split, and scores its lists against the held-out part.
#
# Needs two files of interactions. For Gowalla, as NGCF and LightGCN publish it:
#   sluice run benchmark --set train=train.txt --set test=test.txt \
#       --set format=adjacency --set model=ials
name: benchmark
params:
  train: null
  test: null
  format: table # or adjacency: a user and that user's items on each line
  model: item_knn
  k: 20
stages:
  known:
    filter: ingest.table
    path: ${train}
    format: ${format}
  held_out:
    filter: ingest.table
    path: ${test}
    format: ${format}
  fit:
    filter: train.${model}
    from: known
  top:
    filter: predict.top
    from: {model: fit, users: held_out}
    k: ${k}
  quality:
    filter: evaluate.ranking
    from: {ranked: top, truth: held_out, train: known}
    k: ${k}
  save:
    filter: write.table
    from: top
    path: recommendations.csv
