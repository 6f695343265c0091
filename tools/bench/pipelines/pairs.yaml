# A saved model's predictions for some pairs, for the benchmark to score.
name: pairs
params: {model: null, pairs: null}
stages:
  model: {filter: ingest.model, path: "${model}"}
  asked: {filter: ingest.table, path: "${pairs}"}
  pairs: {filter: predict.pairs, from: {model: model, pairs: asked}}
  save: {filter: write.table, from: pairs, path: predictions.csv}
