# Smooths each user's history over the graph of items, with no training, and scores the lists on
# held-out rows. holdout.yaml has the stages, and the params for column names and encoding.
#
# Needs one file of interactions, such as MovieLens's ratings.csv:
#   sluice run graph_filter --set data=ratings.csv
extends: holdout.yaml
name: graph_filter
params:
  model: graph_filter
