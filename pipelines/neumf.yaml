# Trains NeuMF, and ranks each user's last item among 100 that they have not seen.
#
# Needs one file of interactions with times, such as MovieLens 100K:
#   sluice run neumf --set data=ml-100k.inter
extends: last-item.yaml
name: neumf
params:
  model: neumf
