# Every user's list from a saved model.
name: lists
params: {model: null, k: null}
stages:
  saved:
    filter: ingest.model
    path: ${model}
  top:
    filter: predict.top
    from: saved
    k: ${k}
  save: {filter: write.table, from: top, path: lists.csv}
