# A generated log as a CSV file.
name: sample
params: {rows: null}
stages:
  log:
    filter: ingest.sample
    rows: ${rows}
  save: {filter: write.table, from: log, path: log.csv}
