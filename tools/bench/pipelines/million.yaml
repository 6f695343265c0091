# A generated log with the shape of MovieLens 1M: a million rows to train on, and a test part.
name: million
stages:
  log: {filter: ingest.sample, users: 6040, items: 3706, rows: 1250000}
  split: {filter: clean.split, from: log, by: random, test: 0.2}
  train: {filter: write.table, from: split.train, path: train.csv, columns: [user, item]}
  test: {filter: write.table, from: split.test, path: test.csv, columns: [user, item]}
