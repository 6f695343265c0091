# Reads a file, and delivers its coded columns to a second process.
name: read
params: {data: null}
stages:
  log:
    filter: ingest.table
    path: ${data}
  receive: {filter: clean.select, from: log}
