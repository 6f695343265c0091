# Trains LightGCN on the user-item graph, and scores its lists on held-out rows.
# holdout.yaml has the other stages, and the params for column names and encoding.
#
# Needs one file of interactions, such as MovieLens's ratings.csv:
#   sluice run lightgcn --set data=ratings.csv
# To weigh recent rows more, add --set graph.half_life=365.
extends: holdout.yaml
name: lightgcn
params:
  model: lightgcn
  feedback: binary # or count or rating; the graph and the model must agree
stages:
  graph:
    filter: graph.bipartite
    from: split.train
    feedback: ${feedback}
  fit:
    from: {rows: split.train, graph: graph}
    feedback: ${feedback}
