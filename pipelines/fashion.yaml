# The experiment of "Improved Transformer Model for Multimodal Fashion Recommendation Conversation
# System": text and multimodal models at each ratio of false garments, and the ensemble of the best
# two, all judged on the ranked dialogues. See docs/fashion.md.
#
# Needs FASCODE's folder, with ddata.txt, mdata.txt, ac_eval_t1.dev and image/, and an encoder:
#   sluice run fashion --set data=fascode --set encoder=koelectra-base-v3-discriminator
name: fashion
params:
  data: null
  encoder: null
  dialogues: ${data}/ddata.txt
  ranked: ${data}/ac_eval_t1.dev
  all_ratios: true # false trains only the ensemble's two models
  verdict: label # text adds the words of the user's verdict to each example, as the paper does
  epochs: 5
stages:
  garments:
    filter: ingest.items
    format: fascode
    path: ${data}/mdata.txt
  pictured:
    filter: ingest.pictures
    from: garments
    folder: ${data}/image
  turns:
    filter: ingest.dialogues
    path: ${dialogues}
  examples:
    filter: clean.dialogues
    from: turns
    verdict: ${verdict}
  ranked:
    filter: ingest.requests
    format: fascode
    path: ${ranked}

  one_to_3: {filter: clean.negatives, from: {rows: examples, items: garments}, ratio: 3}
  one_to_4: {filter: clean.negatives, from: {rows: examples, items: garments}, ratio: 4}
  one_to_5: {filter: clean.negatives, from: {rows: examples, items: garments}, ratio: 5, when: "${all_ratios}"}

  # The ensemble's models. Each name ends in the false garments that are added for a true one.
  text_4: &text
    filter: train.cross_encoder
    from: {rows: one_to_4, users: examples.requests, items: garments}
    encoder: ${encoder}
    epochs: ${epochs}
    validation: 0
    learning_rate: 4e-5
  multimodal_3: &multimodal
    <<: *text
    from: {rows: one_to_3, users: examples.requests, items: pictured}
    learning_rate: 3e-5
    pictures: true
    beta: 0.001
  ensemble:
    filter: train.blend
    from: {rows: examples, models: [text_4, multimodal_3]}
    scale: none

  text_0:
    <<: *text
    when: ${all_ratios}
    from: {rows: examples, users: examples.requests, items: garments}
    learning_rate: 3e-5
  text_3:
    <<: *text
    when: ${all_ratios}
    from: {rows: one_to_3, users: examples.requests, items: garments}
  text_5:
    <<: *text
    when: ${all_ratios}
    from: {rows: one_to_5, users: examples.requests, items: garments}
    learning_rate: 3e-5
  multimodal_0:
    <<: *multimodal
    when: ${all_ratios}
    from: {rows: examples, users: examples.requests, items: pictured}
  multimodal_4:
    <<: *multimodal
    when: ${all_ratios}
    from: {rows: one_to_4, users: examples.requests, items: pictured}

  by_text_0:
    filter: predict.sets
    when: ${all_ratios}
    from: {model: text_0, sets: ranked.sets, profiles: ranked.requests}
  of_text_0:
    filter: evaluate.sets
    when: ${all_ratios}
    from: {ranked: by_text_0, truth: ranked.sets}
  by_text_3:
    filter: predict.sets
    when: ${all_ratios}
    from: {model: text_3, sets: ranked.sets, profiles: ranked.requests}
  of_text_3:
    filter: evaluate.sets
    when: ${all_ratios}
    from: {ranked: by_text_3, truth: ranked.sets}
  by_text_4:
    filter: predict.sets
    from: {model: text_4, sets: ranked.sets, profiles: ranked.requests}
  of_text_4:
    filter: evaluate.sets
    from: {ranked: by_text_4, truth: ranked.sets}
  by_text_5:
    filter: predict.sets
    when: ${all_ratios}
    from: {model: text_5, sets: ranked.sets, profiles: ranked.requests}
  of_text_5:
    filter: evaluate.sets
    when: ${all_ratios}
    from: {ranked: by_text_5, truth: ranked.sets}
  by_multimodal_0:
    filter: predict.sets
    when: ${all_ratios}
    from: {model: multimodal_0, sets: ranked.sets, profiles: ranked.requests}
  of_multimodal_0:
    filter: evaluate.sets
    when: ${all_ratios}
    from: {ranked: by_multimodal_0, truth: ranked.sets}
  by_multimodal_3:
    filter: predict.sets
    from: {model: multimodal_3, sets: ranked.sets, profiles: ranked.requests}
  of_multimodal_3:
    filter: evaluate.sets
    from: {ranked: by_multimodal_3, truth: ranked.sets}
  by_multimodal_4:
    filter: predict.sets
    when: ${all_ratios}
    from: {model: multimodal_4, sets: ranked.sets, profiles: ranked.requests}
  of_multimodal_4:
    filter: evaluate.sets
    when: ${all_ratios}
    from: {ranked: by_multimodal_4, truth: ranked.sets}
  by_ensemble:
    filter: predict.sets
    from: {model: ensemble, sets: ranked.sets, profiles: ranked.requests}
  quality:
    filter: evaluate.sets
    from: {ranked: by_ensemble, truth: ranked.sets}

  save_outfits: {filter: write.table, from: by_ensemble, path: outfits.csv}
  catalogue: {filter: clean.select, from: garments, columns: [item, text, type]}
  save_model: {filter: write.model, from: {model: ensemble, items: catalogue}}
