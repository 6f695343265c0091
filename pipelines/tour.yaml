# Compares four models on generated data, and prints three users' recommendations.
#
# Needs no data. `make run` runs it.
name: tour
params:
  rows: 200000
stages:
  log:
    filter: ingest.sample
    rows: ${rows}
  split:
    filter: clean.split
    from: log
    by: time

  fit_popular: {filter: train.popular, from: split.train}
  fit_item_knn: {filter: train.item_knn, from: split.train}
  fit_ease: {filter: train.ease, from: split.train}
  fit_ials: {filter: train.ials, from: split.train}

  top_popular: {filter: predict.top, from: {model: fit_popular, users: split.test}}
  top_item_knn: {filter: predict.top, from: {model: fit_item_knn, users: split.test}}
  top_ease: {filter: predict.top, from: {model: fit_ease, users: split.test}}
  top_ials: {filter: predict.top, from: {model: fit_ials, users: split.test}}

  popular: {filter: evaluate.ranking, from: {ranked: top_popular, truth: split.test}}
  item_knn: {filter: evaluate.ranking, from: {ranked: top_item_knn, truth: split.test}}
  ease: {filter: evaluate.ranking, from: {ranked: top_ease, truth: split.test}}
  ials: {filter: evaluate.ranking, from: {ranked: top_ials, truth: split.test}}

  few:
    filter: clean.keep
    from: top_ease
    where: ["user in u1, u2, u3", rank <= 3]
  named:
    filter: clean.join
    from: {rows: few, with: log.items}
    "on": item
  show:
    filter: write.table
    from: named
    path: "-"
    columns: [user, rank, item, score, name, category]
