# The default model at a size that two cores can search in under an hour.
text: {body_words: 120}
vectors: {size: 64}
model: {hidden_size: 64}
train: {epochs: 10}
