# cross-domain.yaml with item text: MovieLens, cut by genre into two catalogues with no film in both.
#
# Needs the folder of ml-latest-small:
#   sluice run cross-domain-movies --set data=ml-latest-small
extends: cross-domain.yaml
name: cross-domain-movies
params:
  data: null
  # A film with any of these genres is in the source.
  source: Action|Adventure|Crime|Fantasy|Horror|Sci-Fi|Thriller
  target: . # of the other films, those whose genres match this: all
stages:
  ratings:
    filter: ingest.table
    path: ${data}/ratings.csv
  films:
    filter: ingest.table
    path: ${data}/movies.csv
    as: items
    columns: {item: movieId, name: title}
  log: {filter: clean.join, from: {rows: ratings, with: films}, "on": item, columns: genres}
  source: {filter: clean.keep, from: log, where: "genres matches ${source}"}
  target:
    filter: clean.keep
    from: log
    where: ["genres not matches ${source}", "genres matches ${target}"]

  # A tag on a target film would give away that a cold user saw it, so all theirs are left out.
  all_tags:
    filter: ingest.table
    path: ${data}/tags.csv
    keep: tag
  warm: {filter: clean.duplicates, from: split.train, by: user}
  warm_tags:
    {filter: clean.join, from: {rows: all_tags, with: warm}, "on": user, columns: rating, unmatched: drop}
  tags: {filter: clean.select, from: warm_tags, columns: [item, tag], rename: {tag: text}}
  kinds: {filter: clean.select, from: films, columns: [item, genres], rename: {genres: text}}

  fit:
    from: &described
      rows: split.train
      source: source
      item_text: [kinds, tags]
      source_item_text: [kinds, tags]
  ddtcdr_fit: {from: *described}
  no_transfer_fit: {from: *described}
  keep: {from: {model: fit, items: films, source_items: films}}

  # K-TCDR on the ratings alone.
  no_text_fit: {filter: train.ktcdr, from: {rows: split.train, source: source}}
  no_text_pairs: {filter: predict.pairs, from: {model: no_text_fit, pairs: split.test}}
  no_text: {filter: evaluate.rating, from: {scores: no_text_pairs, truth: split.test}, k: "${k}"}
