# From a file to everyone's top 20, with the default settings.
params: {data: log.csv}
stages:
  log: {filter: ingest.table, path: "${data}"}
  fit: {filter: train.ials, from: log}
  top: {filter: predict.top, from: fit, k: 20}
  save: {filter: write.table, from: top, path: lists.csv}
