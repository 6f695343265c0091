# Puts a log's users, or its items, in k clusters of like taste.
#
# Needs one file of interactions, such as MovieLens's ratings.csv:
#   sluice run clusters --set data=ratings.csv --set per=item --set k=12
name: clusters
params:
  data: null
  per: user # or item
  k: 8
  # A column is found by its usual names while its param is empty.
  user_column: ""
  item_column: ""
  rating_column: ""
  count_column: ""
  encoding: "" # such as CP949, for a file that is not UTF-8
stages:
  log:
    filter: ingest.table
    path: ${data}
    encoding: ${encoding}
    columns:
      user: ${user_column}
      item: ${item_column}
      rating: ${rating_column}
      count: ${count_column}
  tastes:
    filter: features.tastes
    from: log
    per: ${per}
  groups:
    filter: cluster.kmeans
    from: tastes
    k: ${k}
    restarts: 10
  save:
    filter: write.table
    from: groups
    path: clusters.csv
  save_centres:
    filter: write.table
    from: groups.centres
    path: centres.csv
  keep:
    filter: write.fitted
    from: groups.fitted
    path: centres.sluice
