source: moonshotai/WorldVQA
split: train
columns: {id: index, answers: answer}
