# Six stages with next to nothing to do: what it costs to start, wire and end a pipeline.
name: tiny
params: {data: null}
stages:
  log:
    filter: ingest.table
    path: ${data}
  split: {filter: clean.split, from: log}
  fit: {filter: train.item_knn, from: split.train}
  top: {filter: predict.top, from: {model: fit, users: split.test}}
  quality: {filter: evaluate.ranking, from: {ranked: top, truth: split.test}}
  save: {filter: write.table, from: top, path: lists.csv}
