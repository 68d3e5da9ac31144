# SmolVLM-256M on about 500 rows, on two cores.
extends: paper
lora: {r: 16, alpha: 32}
batch_size: 8
micro_batch_size: 8
activation_checkpointing: false
validations: 2
save_steps: 20

sft: {learning_rate: 2.0e-4, epochs: 2}
dpo: {learning_rate: 1.0e-5, epochs: 1, beta: 0.5}
cpo: {learning_rate: 5.0e-5, epochs: 1}
orpo: {learning_rate: 5.0e-5, epochs: 1}
grpo: {learning_rate: 5.0e-5, epochs: 1}

study:
  known_share: natural
  suffix: Answer briefly.
  thresholds: [base, cpo]
  as_in_paper: false
