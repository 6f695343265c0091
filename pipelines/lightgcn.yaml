# Trains LightGCN on the user-item graph, and scores its lists on held-out rows.
# holdout.yaml has the other stages, and the params for column names and encoding.
#
# Needs one file of interactions, such as MovieLens's ratings.csv:
#   sluice run pipelines/lightgcn.yaml --set data=ratings.csv
# To weigh recent rows more, add --set graph.half_life=365.
extends: holdout.yaml
name: lightgcn
params:
  model: lightgcn
stages:
  graph:
    filter: graph.bipartite
    from: split.train
  fit:
    from: {rows: split.train, graph: graph}
