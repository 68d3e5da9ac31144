"use strict";

for (const table of document.querySelectorAll("table.sortable")) {
  const headings = [...table.tHead.rows[1].cells];
  headings.forEach((heading, column) => heading.addEventListener("click", () => {
    const order = heading.getAttribute("aria-sort");
    const up = order ? order === "descending" : "up" in heading.dataset;
    headings.forEach(other => other.removeAttribute("aria-sort"));
    heading.setAttribute("aria-sort", up ? "ascending" : "descending");
    const key = row => {
      const value = row.cells[column].dataset.value;
      return value === "" ? Number.MAX_VALUE : up ? +value : -value;
    };
    table.tBodies[0].append(...[...table.tBodies[0].rows].sort((a, b) => key(a) - key(b)));
  }));
}

const PAGE = 20;
const OUTCOMES = {
  ik_ik: "IK-IK: correct", ik_idk: "IK-IDK: refused an Unknown", idk_ik: "IDK-IK: refused a Known",
  wrong_known: "Wrong on a Known", idk_idk: "IDK-IDK: wrong on an Unknown",
  correct: "Correct", refusal: "Refused", wrong: "Wrong", unscored: "Unscored",
};
const VERDICTS = {correct: "✓ correct", refusal: "○ refusal", wrong: "✗ wrong", unscored: "? unscored"};
const {tasks, pictures} = JSON.parse(document.getElementById("data").textContent);
const form = document.getElementById("filters");
let shown = PAGE;

function element(tag, className, ...children) {
  const node = Object.assign(document.createElement(tag), {className});
  node.append(...children);
  return node;
}

function offer(name, options) {
  form.elements[name].replaceChildren(...options.map(([value, text]) => new Option(text, value)));
}

function chooseTask() {
  const task = tasks[form.elements.task.value];
  const outcomes = new Set(task.cases.flatMap(item => item.replies.map(reply => reply.outcome)));
  const categories = [...new Set(task.cases.map(item => item.category))].filter(Boolean).sort();
  offer("model", [["", "Any"], ...task.models.entries()]);
  offer("outcome", [["", "Any"], ...Object.entries(OUTCOMES).filter(([name]) => outcomes.has(name))]);
  offer("category", [["", "Any"], ...categories.map(name => [name, name])]);
}

function label(reply) {
  if (reply.known === null) return "";
  return (reply.known ? "Known" : "Unknown") + (reply.mastery === null ? "" : `, mastery ${reply.mastery.toFixed(1)}`);
}

function card(item, models) {
  const replies = item.replies.map((reply, index) => element("div", `reply ${reply.verdict}`,
    element("small", "", models[index]),
    element("span", "", reply.text ?? "(the reply was not kept)"),
    element("small", "", reply.judged && `Judged: ${reply.judged}`),
    element("b", "", [VERDICTS[reply.verdict], ...reply.flags].join(", ")),
    element("small", "", label(reply))));
  const choices = item.choices.map((choice, index) => `${String.fromCharCode(65 + index)}. ${choice}`).join("  ");
  const about = [`Gold: ${item.gold || "none"}`, item.category, `id ${item.id}`].filter(Boolean).join(" · ");
  const picture = pictures[item.image]
    ? [Object.assign(new Image(), {src: `data:image/jpeg;base64,${pictures[item.image]}`, alt: "The question's picture"})]
    : [];
  return element("article", "case", ...picture, element("div", "",
    element("p", "", element("b", "", item.question), " ", choices),
    element("p", "aside", about),
    element("div", "replies", ...replies)));
}

function draw() {
  const {task: chosen, model, outcome, category, disagree} = form.elements;
  const task = tasks[chosen.value];
  const found = task.cases.filter(item =>
    (!category.value || item.category === category.value)
    && (!disagree.checked || new Set(item.replies.map(reply => reply.verdict)).size > 1)
    && (!outcome.value || (model.value ? [item.replies[model.value]] : item.replies).some(r => r.outcome === outcome.value)));
  const left = task.total - task.cases.length;
  document.getElementById("count").textContent = `${found.length} of ${task.cases.length} cases match.`
    + (left ? ` They are a random sample: the page leaves out the other ${left} of this task's ${task.total}.` : "");
  document.getElementById("cases").replaceChildren(...found.slice(0, shown).map(item => card(item, task.models)));
  document.getElementById("more").hidden = found.length <= shown;
}

if (form) {
  offer("task", tasks.map((task, index) => [index, task.name]));
  form.addEventListener("change", event => {
    if (event.target.name === "task") chooseTask();
    shown = PAGE;
    draw();
  });
  document.getElementById("more").addEventListener("click", () => { shown += PAGE; draw(); });
  chooseTask();
  draw();
}
