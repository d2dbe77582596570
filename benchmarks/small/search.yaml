# The space of tune/search.yaml, with hidden sizes around the small model's.
config: default.yaml
trials: 20
space:
  schedule.category.p_th: {low: 0, high: 1}
  schedule.phrase.p_th: {low: 0, high: 2}
  schedule.headline.p_th: {low: 0, high: 3}
  schedule.category.lambda_const: {low: 0.2, high: 5, log: true}
  schedule.phrase.lambda_const: {low: 0.5, high: 2, log: true}
  schedule.headline.lambda_const: {low: 0.5, high: 2, log: true}
  schedule.alpha: {low: 0.2, high: 1, log: true}
  train.learning_rate: {low: 0.001, high: 0.006, log: true}
  model.dropout: {low: 0.1, high: 0.5}
  model.hidden_size: [32, 64, 128]
  model.encoder_layers: [1, 2]
  model.decoder_layers: [1, 2]
  model.attention: [dot, additive]
