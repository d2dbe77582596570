# The paper's model at a size that two cores can ablate in twenty minutes.
preset: paper
text: {body_words: 200, vocabulary_size: 4000}
vectors: {size: 64}
model: {hidden_size: 64, encoder_layers: 1, decoder_layers: 1, dropout: 0.2}
train: {epochs: 12, learning_rate: 0.005}
