task: vidk_vizwiz_fewshot
class: !function vidk_tasks.harness.task.VidkTask
metadata: {version: 1, data: VIDK_VIZWIZ, prompt: fewshot, scoring: refusal}
