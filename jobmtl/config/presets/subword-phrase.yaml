# Kimura's classifier and subtask. For English, Kimura's slides use FacebookAI/roberta-base.
# The slides give no N (tags.phrases), learning rate or number of epochs.
pretrained:
  model: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
  max_tokens: 256
classifier:
  kind: linear
  loss: binary
tags:
  variant: without_common
vectors:
  epochs: 0
model:
  dropout: 0.1
schedule:
  kind: constant
train:
  epochs: 5
  valid_rows: null
  learning_rate: 0.001
  anneal: false
  beta2: 0.999
  weight_decay: 0
  average_epochs: 0
decode:
  joint: false
