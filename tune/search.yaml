# Settings for `ray job submit tune/search.py`. Arguments after `--` override this file.
# Paths here are relative to this file.

data: ../jobmtl/sample/postings.jsonl  # made-up postings: put your export, or its URI, here
valid: null                            # null holds out some of the data
test: null
config: default                        # a preset or a YAML file, as for --config

trials: 4                              # the first trial uses `config` unchanged
minutes: null                          # a time limit for the whole search
workers: 1                             # DDP workers for each trial; JOBMTL_WORKERS overrides it
grace_epochs: 2                        # epochs with every task on before pruning; null: no pruning

# A list of choices, or a range, for each setting. docs/training.md says which can be searched.
space:
  schedule.category.p_th: {low: 0, high: 1}
  schedule.phrase.p_th: {low: 0, high: 2}
  schedule.headline.p_th: {low: 0, high: 3}
  schedule.category.lambda_const: {low: 0.2, high: 5, log: true}
  schedule.phrase.lambda_const: {low: 0.5, high: 2, log: true}
  schedule.headline.lambda_const: {low: 0.5, high: 2, log: true}
  schedule.alpha: {low: 0.2, high: 1, log: true}
  train.learning_rate: {low: 0.002, high: 0.008, log: true}
  model.dropout: {low: 0.1, high: 0.5}
  model.hidden_size: [128, 256, 384]
  model.encoder_layers: [1, 2]
  model.decoder_layers: [1, 2]
  model.attention: [dot, additive]
  # Searched only if the model has a pretrained encoder (first line) or Kimura's subtask (the rest).
  pretrained.learning_rate: {low: 0.00002, high: 0.0005, log: true}
  tags.variant: [with_common, without_common, class_free]
  tags.phrases: {low: 10, high: 1000, log: true}
  schedule.tags.lambda_const: {low: 0.2, high: 5, log: true}
