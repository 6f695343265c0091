# The paper's final model, with its classification head.
# places.yaml has the data and the judging, and docs/gnn.md the layers.
#
#   sluice run places-final-classification --set data=invented-log
extends: places.yaml
name: places-final-classification
stages:
  fit:
    head: classification
    learning_rate: 0.001
    factors: 128
    layers:
      - embed
      - mlp 1024 512 relu dropout=0.5
      - gcn 128 batch_norm relu
      - gcn 64 batch_norm relu
      - gcn 32 batch_norm relu
      - sage 32 relu
      - cheb 32 k=2 relu
      - gat 32 elu
