# A model to serve, from one file that has a row for each item: user, item, latitude, longitude.
name: located
params:
  data: null
stages:
  log: {filter: ingest.table, path: "${data}", keep: all}
  places: {filter: clean.select, from: log, columns: [item, latitude, longitude]}
  fit: {filter: train.ials, from: log, factors: 16, epochs: 1, l2: 0.1}
  save: {filter: write.model, from: {model: fit, items: places}}
