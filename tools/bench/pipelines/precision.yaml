# A saved cross encoder again, to score at another precision.
name: precision
extends: tune.yaml
params: {model: null, precision: null}
stages:
  model: {filter: ingest.model, path: "${model}"}
  fit:
    from: {rows: rows, users: requests, items: items, start: model}
    learn: false
    scoring_precision: ${precision}
