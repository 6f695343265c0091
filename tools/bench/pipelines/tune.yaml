# Fine-tunes an encoder on graded pairs of texts, and saves the model.
name: tune
params: {requests: null, items: null, rows: null}
stages:
  requests: {filter: ingest.table, path: "${requests}", as: users}
  items: {filter: ingest.table, path: "${items}", as: items}
  rows: {filter: ingest.table, path: "${rows}"}
  fit: {filter: train.cross_encoder, from: {rows: rows, users: requests, items: items}}
  save: {filter: write.model, from: fit}
