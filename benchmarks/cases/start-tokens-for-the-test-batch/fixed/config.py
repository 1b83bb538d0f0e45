train_batch_size = 4
eval_batch_size = 8
test_batch_size = 3
bos = 1
