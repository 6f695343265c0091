# Ranks FASCODE's outfits in five folds over its 200 ranked dialogues, for want of the training
# dialogues: by text, by text and picture, by both, and by simpler models. See docs/fashion.md.
#
# Needs the folder with mdata.txt, ac_eval_t1.dev and image/, and an encoder that reads Korean:
#   sluice run fashion-folds --set data=fascode --set encoder=bert-base-multilingual-cased
name: fashion-folds
params:
  data: null
  encoder: null
  dialogues: ${data}/ac_eval_t1.dev
  layers: 4 # of the encoder
  network_alone: true # also judge a network without word_match's help; it takes half of the time
stages:
  garments: {filter: ingest.items, format: fascode, path: "${data}/mdata.txt"}
  pictured: {filter: ingest.pictures, from: garments, folder: "${data}/image"}
  ranked: {filter: ingest.requests, format: fascode, path: "${dialogues}"}
  folds: {filter: clean.split, from: ranked.sets, by: user_folds}
  graded: {filter: clean.grades, from: folds.train}

  text: &tuned
    filter: train.cross_encoder
    from: &lessons {rows: graded, users: ranked.requests, items: garments}
    encoder: ${encoder}
    columns: [mood, colour, material, shape] # a long description loses its end
    most_tokens: 256
    layers: ${layers}
    tuned_layers: 1
    words: true
    loss: pairwise
    batch: 8
    learning_rate: 0.0003
    epochs: 3
    validation: 0.15
    patience: 1
    scoring_precision: int8
  multimodal:
    <<: *tuned
    from: {rows: graded, users: ranked.requests, items: pictured}
    pictures: true
  ensemble:
    filter: train.blend
    from: {rows: graded, models: [text, multimodal]}
    scale: none

  words: {filter: train.word_match, from: *lessons}
  tf_idf: {filter: train.word_match, from: *lessons, learn: false}
  # A slot is one Latin letter that no dialogue has as a word, so every garment scores 0.
  constant: {filter: train.word_match, from: *lessons, learn: false, columns: slot, letters: 0}

  # The network alone first learns from generated requests, which serves all five folds.
  generated:
    filter: clean.requests
    when: ${network_alone}
    from: garments
    columns: [mood, mood, mood, colour, material]
    count: 1600
    templates: # written by a language model
      - "{} 룩으로 추천해주세요."
      - "{} {} 스타일로 추천해주세요."
      - "외출할 때 입을 {} 옷을 보여주세요. {} 아이템으로 추천해드릴까요? 네."
      - "안녕하세요. 무엇을 도와드릴까요? {} {} 코디 추천해주세요. {} 옷은 어떠세요? 좋아요."
  contrasted:
    filter: clean.negatives
    when: ${network_alone}
    from: {rows: generated, items: garments}
    ratio: 2
  primed:
    <<: *tuned
    when: ${network_alone}
    from: {rows: contrasted, users: generated.requests, items: garments}
    most_tokens: 160
    tuned_layers: 2
    words: false
    learning_rate: 0.0002
    epochs: 1
    validation: 0.05
    cache: 0
  network:
    <<: *tuned
    when: ${network_alone}
    from: {rows: graded, users: ranked.requests, items: garments, start: primed}
    encoder: null
    words: false
    batch: 4
    learning_rate: 0.0005
    epochs: 4
    validation: 0
  exact: # the same network in float32, since int8 costs it too much
    <<: *tuned
    when: ${network_alone}
    from: {rows: graded, users: ranked.requests, items: garments, start: network}
    encoder: null
    words: false
    learn: false
    scoring_precision: float32

  by_text: {filter: predict.sets, from: {model: text, sets: folds.test}}
  of_text: {filter: evaluate.sets, from: {ranked: by_text, truth: folds.test}}
  by_multimodal: {filter: predict.sets, from: {model: multimodal, sets: folds.test}}
  of_multimodal: {filter: evaluate.sets, from: {ranked: by_multimodal, truth: folds.test}}
  by_ensemble:
    filter: predict.sets
    from: {model: ensemble, sets: folds.test, profiles: ranked.requests}
  quality: {filter: evaluate.sets, from: {ranked: by_ensemble, truth: folds.test}}
  by_words: {filter: predict.sets, from: {model: words, sets: folds.test}}
  of_words: {filter: evaluate.sets, from: {ranked: by_words, truth: folds.test}}
  by_tf_idf: {filter: predict.sets, from: {model: tf_idf, sets: folds.test}}
  of_tf_idf: {filter: evaluate.sets, from: {ranked: by_tf_idf, truth: folds.test}}
  by_constant: {filter: predict.sets, from: {model: constant, sets: folds.test}}
  of_constant: {filter: evaluate.sets, from: {ranked: by_constant, truth: folds.test}}
  by_network:
    filter: predict.sets
    when: ${network_alone}
    from: {model: exact, sets: folds.test}
  of_network:
    filter: evaluate.sets
    when: ${network_alone}
    from: {ranked: by_network, truth: folds.test}

  save_outfits: {filter: write.table, from: by_ensemble, path: outfits.csv}
  save_text: {filter: write.table, from: by_text, path: outfits-text.csv}
  save_multimodal: {filter: write.table, from: by_multimodal, path: outfits-multimodal.csv}
