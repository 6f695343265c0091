# The paper's M2, on stars: wider towards the middle, with a skip from one end to the other.
# places.yaml has the data and the judging, and docs/gnn.md the layers.
#
#   sluice run places-m2 --set data=invented-log
extends: places.yaml
name: places-m2
stages:
  fit:
    learning_rate: 0.001
    layers:
      - sage 64 relu residual name=narrow
      - sage 128 relu
      - gat 128 heads=8 relu
      - gcn 64 add=narrow
      - gcn 64
