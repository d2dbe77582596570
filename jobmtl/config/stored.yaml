# What a setting means in a model or a run that doesn't state it. Never change a value here.

# Settings that came after format 1, each with the value that keeps the behaviour from before it.
added_later:
  data: {hold_out: row, unlabelled_rows: 0}
  text: {supported_headlines: false}
  train: {model_labelled_weight: 1.0, anneal: false, beta2: 0.999, weight_decay: 0.0, valid_rows: null}
  decode: {flag_other_trades: false, grammar: false, spans: false}

format_1:
  data: {valid_share: 0.1, test_share: 0.1}
  text: {language: auto, dictionary: null, vocabulary_size: 12000, output_min_count: 3, body_words: 300,
    passages: true, headline_words: 40, phrase_words: 16}
  vectors: {path: null, size: 128, epochs: null}
  model: {hidden_size: 256, encoder_layers: 1, decoder_layers: 1, attention: dot, dropout: 0.3, word_dropout: 0.1,
    coverage_weight: 0.1, word_cues: true, hints: true}
  pretrained: {model: null, max_tokens: 384, learning_rate: null, warmup_epochs: 0.3, frozen_layers: 0}
  classifier: {kind: perceptron, loss: softmax, lstm_layers: 0, dropout_samples: 1}
  tags: {variant: null, phrases: 100}
  schedule:
    kind: sigmoid
    alpha: 0.5
    category: {p_th: 0.0, lambda_const: 1.0}
    phrase: {p_th: 0.0, lambda_const: 1.0}
    headline: {p_th: 0.0, lambda_const: 1.0}
    tags: {p_th: 0.0, lambda_const: 1.0}
  train: {seed: 0, epochs: 20, patience: 3, batch_size: 16, learning_rate: 0.002, l2: 0.0, clip_norm: 2.0,
    average_epochs: 1.0, precision: auto, checkpoint_steps: 500}
  score: {category: 1.0, phrase: 1.0, headline: 1.0}
  decode: {beam_size: 4, length_penalty: 1.0, no_repeat: 2, slack: 2.0, guards: true, joint: true,
    shortlist: true}
  resources: {cpus: null, gpus: null, memory_gb: null}
