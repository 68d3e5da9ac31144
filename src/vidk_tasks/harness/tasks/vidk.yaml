group: vidk
task:
  - vidk_zeroshot
  - vidk_idk_prompt
  - vidk_fewshot
  - vidk_refusal_logprob
  - vidk_scienceqa_zeroshot
  - vidk_scienceqa_fewshot
  - vidk_vizwiz_zeroshot
  - vidk_vizwiz_fewshot
  - vidk_pmcvqa_zeroshot
  - vidk_pmcvqa_fewshot
