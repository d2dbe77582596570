# Uses a Hugging Face model as the encoder. With a T5-family model, its decoder is used too.
pretrained:
  model: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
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
  average_epochs: 1
