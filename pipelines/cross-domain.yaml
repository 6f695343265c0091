# Recommends from a target catalogue to people who are known only in a source catalogue.
# All target ratings of the cold users are held out; K-TCDR predicts them, beside seven other models.
#
# Needs two files of ratings in which a user id names the same person, such as Douban's:
#   sluice run cross-domain --set source=book.ratings.dat --set target=music.ratings.dat
# `sluice sweep` with the same settings chooses K on other cold users. See docs/cross-domain.md.
name: cross-domain
params:
  source: null
  target: null
  cold_users: "" # a file with one id a line; without it, a fifth of those in both are drawn
  k: 10
  shared_items: false # whether an item id names the same thing in both files
  # A column is found by its usual names, or by position, while its param is empty.
  user_column: ""
  item_column: ""
  rating_column: ""
  encoding: "" # such as CP949, for files that are not UTF-8
  # For a source that is written otherwise than the target:
  source_user_column: ${user_column}
  source_item_column: ${item_column}
  source_rating_column: ${rating_column}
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
      rating: ${source_rating_column}
  target:
    filter: ingest.table
    path: ${target}
    encoding: ${encoding}
    columns:
      user: ${user_column}
      item: ${item_column}
      rating: ${rating_column}
  split:
    filter: clean.split
    from: {rows: target, among: source}
    by: users
    test_users: ${cold_users}
    encoding: ${encoding}

  # K-TCDR: its ratings of the held-out pairs, and its best k of the whole catalogue.
  fit: &fit
    filter: train.ktcdr
    from: {rows: split.train, source: source}
    shared_items: ${shared_items}
  pairs: &pairs {filter: predict.pairs, from: {model: fit, pairs: split.test}}
  top: &top {filter: predict.top, from: {model: fit, users: split.test}, k: "${k}"}
  quality: &rate
    filter: evaluate.rating
    from: {scores: pairs, ranked: top, truth: split.test}
    k: ${k}
  save:
    filter: write.table
    from: pairs
    path: predictions.csv
    columns: [user, item, prediction]
  listed: {filter: predict.pairs, from: {model: fit, pairs: top}}
  rated_top: {filter: clean.join, from: {rows: top, with: listed}, "on": [user, item], columns: prediction}
  save_lists: {filter: write.table, from: rated_top, path: recommendations.csv}
  keep: {filter: write.model, from: fit}

  # Its baseline in the paper.
  ddtcdr_fit: {<<: *fit, filter: train.ddtcdr}
  ddtcdr_pairs: {<<: *pairs, from: {model: ddtcdr_fit, pairs: split.test}}
  ddtcdr_top: {<<: *top, from: {model: ddtcdr_fit, users: split.test}}
  ddtcdr: {<<: *rate, from: {scores: ddtcdr_pairs, ranked: ddtcdr_top, truth: split.test}}

  # K-TCDR on the target alone.
  no_transfer_fit: {<<: *fit, transfer: false}
  no_transfer_pairs: {<<: *pairs, from: {model: no_transfer_fit, pairs: split.test}}
  no_transfer_top: {<<: *top, from: {model: no_transfer_fit, users: split.test}}
  no_transfer: {<<: *rate, from: {scores: no_transfer_pairs, ranked: no_transfer_top, truth: split.test}}

  # Each item's mean rating.
  item_means_fit: {<<: *fit, filter: train.cross_means, transfer: false}
  item_means_pairs: {<<: *pairs, from: {model: item_means_fit, pairs: split.test}}
  item_means_top: {<<: *top, from: {model: item_means_fit, users: split.test}}
  item_means: {<<: *rate, from: {scores: item_means_pairs, ranked: item_means_top, truth: split.test}}

  # The same, plus the user's bias from the source.
  user_bias_fit: {<<: *fit, filter: train.cross_means}
  user_bias_pairs: {<<: *pairs, from: {model: user_bias_fit, pairs: split.test}}
  user_bias_top: {<<: *top, from: {model: user_bias_fit, users: split.test}}
  user_bias: {<<: *rate, from: {scores: user_bias_pairs, ranked: user_bias_top, truth: split.test}}

  # Models that only rank: popularity, EASE on both catalogues joined, and cross_ridge.
  popular_fit: {<<: *fit, filter: train.popular}
  popular_top: {<<: *top, from: {model: popular_fit, users: split.test}}
  popular: &rank
    filter: evaluate.ranking
    from: {ranked: popular_top, truth: split.test}
    k: ${k}
    graded: true
  ease_fit: {<<: *fit, filter: train.ease, l2: 30000}
  ease_top: {<<: *top, from: {model: ease_fit, users: split.test}}
  ease: {<<: *rank, from: {ranked: ease_top, truth: split.test}}
  ridge_fit: {<<: *fit, filter: train.cross_ridge}
  ridge_top: {<<: *top, from: {model: ridge_fit, users: split.test}}
  ridge: {<<: *rank, from: {ranked: ridge_top, truth: split.test}}
  keep_ridge: {filter: write.model, from: ridge_fit, path: ridge.sluice}
sweep:
  metric: quality.rmse
  space:
    fit.clusters: [3, 4, 5, 6, 7, 8, 9, 10]
