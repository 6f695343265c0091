# Ranks each user's last item among 100 that they have not seen, as the papers on NCF and DMF do.
# It is the base of dmf.yaml and neumf.yaml; by itself it judges popularity.
#
# Needs one file of interactions with times, such as MovieLens 100K:
#   sluice run last-item --set data=ml-100k.inter
extends: holdout.yaml
name: last-item
params:
  model: popular
stages:
  split: {by: last, ties: row, test: null}
  top: null
  candidates:
    filter: clean.candidates
    from: {truth: split.test, train: split.full}
    negatives: 100
  scores:
    filter: predict.pairs
    from: {model: fit, pairs: candidates}
  quality:
    from: {ranked: scores, truth: split.test}
  save: {from: scores, path: predictions.csv}
