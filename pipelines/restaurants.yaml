# Recommends restaurants from where a diner lives, where they have eaten and who else ate there, and
# judges the lists in five folds over the visits. See docs/restaurants.md.
#
# Needs the folder of UCI's "Restaurant & consumer data":
#   sluice run restaurants --set data=uci-restaurant
name: restaurants
params:
  data: null
  train: ${data}/rating_final.csv
  test: "" # visits to judge on, in place of the folds
  k: 10
  # A column of the visits is found by its usual names while its param is empty.
  user_column: ""
  item_column: ""
  encoding: "" # such as CP1252, for files that are not UTF-8
stages:
  visits: &visits
    filter: ingest.table
    path: ${train}
    encoding: ${encoding}
    # Every visit counts, whatever its rating.
    columns: {user: "${user_column}", item: "${item_column}", rating: none}
  held_out:
    <<: *visits
    path: ${test}
    when: ${test}
  diners:
    filter: ingest.table
    path: ${data}/userprofile.csv
    as: users
    encoding: ${encoding}
    missing: "?"
  places:
    filter: ingest.table
    path: ${data}/geoplaces2.csv
    as: items
    encoding: ${encoding}
    missing: "?"
    columns: {item: placeID, name: name}
    keep: [price, alcohol, latitude, longitude]
  split:
    filter: clean.split
    from: {rows: visits, held_out: held_out}
    by: folds
    folds: 5
    final: true

  near_home:
    filter: train.distance
    from: {rows: split.train, items: places, users: diners}
  near_visits:
    filter: train.distance
    from: {rows: split.train, items: places, users: diners}
    origin: visits
  ease:
    filter: train.ease
    from: split.train
    l2: 100
  item_knn:
    filter: train.item_knn
    from: split.train
  # The network learns scales from profiles, so it gets only those of the diners that it trains on.
  regulars:
    filter: clean.duplicates
    from: split.train
    by: user
  profiles:
    filter: clean.join
    from: {rows: diners, with: regulars}
    "on": user
    unmatched: drop
  gnn: # on a thousand visits, more columns, width or epochs only make it worse
    filter: train.gnn
    from: {rows: split.train, users: profiles, items: places}
    profile: [latitude, longitude]
    attributes: [latitude, longitude]
    factors: 8
    layers:
      - embed dropout=0.3
      - sage 8 relu residual
    epochs: 10
    validation: 0
  fit:
    filter: train.blend
    from: {rows: split.train, models: [near_home, near_visits, ease, item_knn, gnn]}
    weights: {near_home: 3, near_visits: 2, ease: 1, item_knn: 1.5, gnn: 2}

  top:
    filter: predict.top
    from: {model: fit, users: split.test, profiles: diners}
    k: ${k}
  quality:
    filter: evaluate.ranking
    from: {ranked: top, truth: split.test, train: places}
    k: ${k}
  top_gnn:
    filter: predict.top
    from: {model: gnn, users: split.test, profiles: diners}
    k: ${k}
  quality_gnn:
    filter: evaluate.ranking
    from: {ranked: top_gnn, truth: split.test, train: places}
    k: ${k}
  save:
    filter: write.table
    from: top
    path: recommendations.csv
    rounds: scored
  keep: # the model of the final round, which has learned from every visit
    filter: write.model
    from: {model: fit, items: places}
