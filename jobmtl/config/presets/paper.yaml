# Nishino et al., table 3 and section 4. The paper's dictionary is NEologd: add
# `--set text.dictionary=PATH`. The paper gives no beam size or number of epochs.
data:
  unlabelled_rows: 0
text:
  vocabulary_size: 12000
  output_min_count: 0
  body_words: 300
  passages: false
  supported_headlines: false
  headline_words: 32
  phrase_words: 8
vectors:
  size: 300
  epochs: 5
model:
  hidden_size: 256
  encoder_layers: 2
  decoder_layers: 2
  attention: additive
  dropout: 0.5
  word_dropout: 0
  coverage_weight: 0.1
  word_cues: false
  hints: false
schedule:
  kind: sigmoid
  alpha: 0.5
  category: {p_th: 0, lambda_const: 5}
  phrase: {p_th: 1, lambda_const: 1}
  headline: {p_th: 2, lambda_const: 1}
train:
  epochs: 20
  valid_rows: null
  batch_size: 16
  learning_rate: 0.001
  anneal: false
  beta2: 0.999
  weight_decay: 0
  l2: 0.0001
  clip_norm: null
  average_epochs: 0
decode:
  beam_size: 4
  length_penalty: 1.0
  no_repeat: 0
  slack: 0
  guards: false
  grammar: false
  joint: false
  spans: false
  flag_other_trades: false
