# The best lists for people who are known only in a source catalogue, beside popularity.
#
# Needs two logs in which a user id names the same person; ratings are not needed:
#   sluice run cross-domain-top --set source=book.ratings.dat --set target=music.ratings.dat
# `sluice sweep` with the same settings chooses l2 on other cold users. See docs/cross-domain.md.
name: cross-domain-top
params:
  source: null
  target: null
  cold_users: "" # a file with one id a line; without it, a fifth of those in both are drawn
  k: 10
  shared_items: false # whether an item id names the same thing in both files
  # A column is found by its usual names, or by position, while its param is empty.
  user_column: ""
  item_column: ""
  encoding: "" # such as CP949, for files that are not UTF-8
  # For a source that is written otherwise than the target:
  source_user_column: ${user_column}
  source_item_column: ${item_column}
  source_encoding: ${encoding}
stages:
  source:
    filter: ingest.table
    path: ${source}
    catalogue: source
    encoding: ${source_encoding}
    columns:
      user: ${source_user_column}
      item: ${source_item_column}
  target:
    filter: ingest.table
    path: ${target}
    encoding: ${encoding}
    columns:
      user: ${user_column}
      item: ${item_column}
  split:
    filter: clean.split
    from: {rows: target, among: source}
    by: users
    test_users: ${cold_users}
    encoding: ${encoding}
  fit:
    filter: train.cross_ridge
    from: {rows: split.train, source: source}
    shared_items: ${shared_items}
  top: {filter: predict.top, from: {model: fit, users: split.test}, k: "${k}"}
  quality: {filter: evaluate.ranking, from: {ranked: top, truth: split.test}, k: "${k}"}
  save: {filter: write.table, from: top, path: recommendations.csv}
  keep: {filter: write.model, from: fit}

  popular_fit: {filter: train.popular, from: {rows: split.train, source: source}}
  popular_top: {filter: predict.top, from: {model: popular_fit, users: split.test}, k: "${k}"}
  popular: {filter: evaluate.ranking, from: {ranked: popular_top, truth: split.test}, k: "${k}"}
sweep:
  validation: 0.3
  space:
    fit.l2: [1, 2, 4, 8]
