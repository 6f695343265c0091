# Trains on all the data and publishes the model as the next version in the folder `models`. It
# becomes the current one only if its recipe does no worse than the current version's, both fitted
# and judged on tonight's split. Data that looks cut off is refused. See docs/versions.md.
#
# Needs the whole log, as one file or a pattern; `events` adds what a server has recorded:
#   sluice run nightly --set data=ratings.csv --set models=models
name: nightly
extends: holdout.yaml
params:
  models: null
  events: "" # the server's database
  name_column: auto
stages:
  log:
    optional:
      name: ${name_column}
  names:
    filter: clean.names
    from: log
  rows:
    filter: ingest.sqlite
    from: log
    path: ${events}
  split: # after the round that is judged, `fit` learns again from every row
    from: rows
    final: true
  save:
    rounds: scored
  publish:
    filter: write.model
    from: {model: fit, items: names}
    folder: ${models}
    promote: no_worse
