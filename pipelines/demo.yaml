# Trains on generated films, and serves a page where anyone can sign up and try the model.
#
# Needs no data. `make demo` runs it.
name: demo
params:
  port: 8080
  state: sluice-state
  events: "" # the serving.db of an earlier run, to learn from as well
stages:
  log: {filter: ingest.sample, users: 5000, items: 660}
  rows: {filter: ingest.sqlite, from: log, path: "${events}"}
  fit: {filter: train.ease, from: rows}
  page:
    filter: serve
    from: {model: fit, items: log.items}
    port: ${port}
    state: ${state}
    accounts: true
    notice: "This is a demonstration on generated data: the films and their viewers are not real."
