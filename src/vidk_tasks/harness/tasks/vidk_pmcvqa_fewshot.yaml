task: vidk_pmcvqa_fewshot
class: !function vidk_tasks.harness.task.VidkTask
metadata: {version: 1, data: VIDK_PMCVQA, prompt: fewshot, scoring: refusal}
