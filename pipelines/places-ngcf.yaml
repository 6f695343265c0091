# What the paper calls NGCF: embeddings, passed through graph convolutions.
# places.yaml has the data and the judging, and docs/gnn.md the layers.
#
#   sluice run places-ngcf --set data=invented-log
extends: places.yaml
name: places-ngcf
stages:
  fit:
    layers:
      - embed
      - gcn 64 relu
      - gcn 64
