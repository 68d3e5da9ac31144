source: lmms-lab-encoder/OK-VQA
split: val2014
columns: {id: question_id}
