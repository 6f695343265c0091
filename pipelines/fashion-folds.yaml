# Ranks FASCODE's outfits in five folds over its 200 ranked dialogues, for want of the training
# dialogues: by text, by text and picture, by both models, and by words alone. See docs/fashion.md.
#
# Needs the folder with mdata.txt, ac_eval_t1.dev and image/, and an encoder that reads Korean:
#   sluice run pipelines/fashion-folds.yaml --set data=fascode --set encoder=bert-base-multilingual-cased
name: fashion-folds
params:
  data: null
  encoder: null
  dialogues: ${data}/ac_eval_t1.dev
  scoring_precision: int8
stages:
  items:
    filter: ingest.items
    format: fascode
    path: ${data}/mdata.txt
  pictured:
    filter: ingest.pictures
    from: items
    folder: ${data}/image
  ranked:
    filter: ingest.requests
    format: fascode
    path: ${dialogues}
  folds:
    filter: clean.split
    from: ranked.sets
    by: user_folds
  graded:
    filter: clean.grades
    from: folds.train
