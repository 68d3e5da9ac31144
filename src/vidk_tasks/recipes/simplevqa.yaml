source: m-a-p/SimpleVQA
split: test
columns: {answers: answer}
