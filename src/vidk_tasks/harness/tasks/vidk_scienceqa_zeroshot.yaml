task: vidk_scienceqa_zeroshot
class: !function vidk_tasks.harness.task.VidkTask
metadata: {version: 1, data: VIDK_SCIENCEQA, prompt: zeroshot, mix: 0.5}
