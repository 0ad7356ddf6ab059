# Reproduces the table of Xing and Luo 2019, if you have NYT10 in the format of Lin et al. 2016:
#
#   relpipe build-bags -c conf/nyt10.yaml
#   for preset in pcnn-ave pcnn-att shtcnn-ave coarse-to-fine ht-att shtcnn-att; do
#     relpipe train -c conf/nyt10.yaml model.name=$preset
#   done
#   relpipe compare -c conf/nyt10.yaml
#
# Unlike the paper, these runs choose the best epoch on a validation set split off from train, and
# do not train on pairs that are also in test. This has been tried only on a sample of NYT10.
lake: lake
dataset:
  kind: bags
  train: data/nyt10/train.txt
  test: data/nyt10/test.txt
bags:
  na_per_positive: 1000       # keep every NA bag
  max_sentences: 1000
model:
  name: shtcnn-att
  vectors: corpus             # the paper pretrains its word vectors on the corpus
  settings:                   # the paper's optimiser, in place of the presets' Adam
    optimiser: sgd
    learning_rate: 0.1
    word_learning_rate: 0.1
train:
  epochs: 30
checker:
  model: none
