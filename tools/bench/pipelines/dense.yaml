# A generated log with the shape of a department store's year: 400 items a user to train on, each
# with a value from 1 to 5, and a test part.
name: dense
stages:
  log: {filter: ingest.sample, users: 19383, items: 4386, rows: 8161263}
  split: {filter: clean.split, from: log, by: random, test: 0.05}
  train: {filter: write.table, from: split.train, path: train.csv, columns: [user, item, rating]}
  test: {filter: write.table, from: split.test, path: test.csv, columns: [user, item]}
