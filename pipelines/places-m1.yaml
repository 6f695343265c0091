# The paper's M1, on cliques. It has no embedding, so it knows a place by its features alone.
# places.yaml has the data and the judging, and docs/gnn.md the layers.
#
#   sluice run places-m1 --set data=invented-log
extends: places.yaml
name: places-m1
stages:
  fit:
    graph: clique
    values: ${node_values}
    layers:
      - gcn 16 relu dropout=0.5
      - gat 32 heads=4 relu dropout=0.5
      - gcn 64
