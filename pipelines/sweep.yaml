# Chooses a model and its settings on validation data, then judges the winner once on test data.
#
# Needs a log of interactions. For MovieLens:
#   sluice sweep sweep --set data=ml-latest-small/ratings.csv
name: sweep
params:
  data: null
  k: 10
  trials: 12
stages:
  log:
    filter: ingest.table
    path: ${data}
  split:
    filter: clean.split
    from: log
  fit:
    filter: train.item_knn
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
sweep:
  method: random
  trials: ${trials}
  metric: quality.ndcg@${k}
  space:
    - fit.filter: train.popular
    - fit.filter: train.item_knn
      fit.neighbors: {min: 10, max: 500, log: true, integer: true}
      fit.item_discount: {min: 0, max: 1}
    - fit.filter: train.ials
      fit.factors: [16, 32, 64]
      fit.l2: {min: 1, max: 100, log: true}
      fit.alpha: {min: 1, max: 100, log: true}
