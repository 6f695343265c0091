# The paper's Advanced NGCF: embeddings, graph convolutions, then attention.
# places.yaml has the data and the judging, and docs/gnn.md the layers.
#
#   sluice run places-advanced-ngcf --set data=invented-log
extends: places.yaml
name: places-advanced-ngcf
stages:
  fit:
    layers:
      - embed
      - gcn 64 relu
      - gcn 64 relu
      - gat 16 heads=4 elu
