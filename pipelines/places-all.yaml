# The model to serve: it learns from every visit, so nothing is left to judge it on.
# For another network, extend its pipeline in place of places.yaml. See docs/places.md.
#
#   sluice run places-all --set data=invented-log
extends: places.yaml
name: places-all
stages:
  filled: {from: visits}
  people: null
  known: null
  new: null
  popular: null
  shared: null
  ease: null
  top: null
  top_new: null
  top_profile: null
  top_popular: null
  top_new_popular: null
  top_ease: null
  top_new_ease: null
  quality: null
  quality_new: null
  quality_profile: null
  quality_popular: null
  quality_new_popular: null
  quality_ease: null
  quality_new_ease: null
  recommendations: null
