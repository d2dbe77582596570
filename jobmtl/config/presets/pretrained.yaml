# A Hugging Face model under the same heads. A model of the T5 family brings its decoder too.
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
  learning_rate: 0.001
