# Learns which items suit a request, and ranks candidates for other requests. All three files are
# JSON Lines; see docs/fashion.md.
#
#   sluice run requests --set items=items.jsonl --set train=train.jsonl --set test=test.jsonl
#
# For a pretrained encoder, add: --set fit.filter=train.cross_encoder --set fit.encoder=FOLDER
name: requests
params:
  items: null
  train: null # requests with `suits`, and perhaps `unsuited`
  test: null # requests with `ranked`; their ids may repeat those of `train`
  judged: true # false if `test` has `sets`, in no known order
stages:
  items:
    filter: ingest.items
    path: ${items}
  lessons:
    filter: ingest.requests
    path: ${train}
  asked:
    filter: ingest.requests
    path: ${test}
  examples:
    filter: clean.negatives
    from: {rows: lessons.judged, items: items}
  fit:
    filter: train.word_match
    from: {rows: examples, users: lessons.requests, items: items}
  ranking:
    filter: predict.sets
    from: {model: fit, sets: asked.sets, profiles: asked.requests}
  quality:
    filter: evaluate.sets
    when: ${judged}
    from: {ranked: ranking, truth: asked.sets}
  save_ranking:
    filter: write.table
    from: ranking
    path: ranking.csv
  catalogue:
    filter: clean.select
    from: items
    drop: picture
  save_model:
    filter: write.model
    from: {model: fit, items: catalogue}
