# Cleans a log with one Python filter, and fits a model with another.
#
# Needs no data, and a python3 with NumPy, pyzmq and msgpack. SLUICE_PYTHON names another one.
#   sluice run examples/examples.yaml
#   sluice run examples/examples.yaml --set fit.filter=train.ease
name: examples
stages:
  log:
    filter: ingest.sample
    rows: 50000
  humans:
    filter: ./drop_bots.py
    from: log
    most: 200
  split:
    filter: clean.split
    from: humans
    by: time
  fit:
    filter: ./numpy_ease.py
    from: split.train
  top:
    filter: predict.top
    from: {model: fit, users: split.test}
  quality:
    filter: evaluate.ranking
    from: {ranked: top, truth: split.test}
  save:
    filter: write.table
    from: top
    path: recommendations.csv
