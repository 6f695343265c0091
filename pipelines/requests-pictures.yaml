# As requests.yaml, with an encoder that also sees each item's picture. See docs/fashion.md.
#
#   sluice run requests-pictures --set items=items.jsonl --set train=train.jsonl \
#     --set test=test.jsonl --set pictures=photos --set encoder=FOLDER
extends: requests.yaml
name: requests-pictures
params:
  pictures: null # the folder that the items' `picture` paths lead from
  encoder: null
stages:
  pictured:
    filter: ingest.pictures
    from: items
    folder: ${pictures}
  fit:
    filter: train.cross_encoder
    from: {rows: examples, users: lessons.requests, items: pictured}
    encoder: ${encoder}
    pictures: true
