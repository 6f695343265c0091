# Trains NGCF on the user-item graph, and scores its lists on held-out rows.
# lightgcn.yaml and holdout.yaml have the stages, and the params for column names and encoding.
#
# Needs one file of interactions, such as MovieLens's ratings.csv:
#   sluice run ngcf --set data=ratings.csv
extends: lightgcn.yaml
name: ngcf
params:
  model: ngcf
