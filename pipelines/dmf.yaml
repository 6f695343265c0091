# Trains DMF, and ranks each user's last item among 100 that they have not seen.
#
# Needs one file of interactions with times, such as MovieLens 100K:
#   sluice run dmf --set data=ml-100k.inter
extends: last-item.yaml
name: dmf
params:
  model: dmf
stages:
  # Chosen on the second-last items of MovieLens 100K, which is denser than the defaults expect.
  # To learn from ratings as the paper does, add `feedback: rating` and `relevant_from: 1`.
  fit: {dropout: 0.2, l2: 0.3, learning_rate: 0.001, patience: 5}
