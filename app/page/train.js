// From a sales file to a version: preview its columns, then train as a job.
import { json, upload } from "./api.js";
import { $, attempt, choices, count, element, items, latest, leftOut, onFile, row, table } from "./dom.js";

const POLL_MS = 250;
const readColumns = latest((request) => json("columns", request));
let file, cancelled, finish;

export const onTrained = (handler) => { finish = handler; };

function span({ kind, low, high, typical }) {
  if (kind === "category") return `Most often ${typical}`;
  const plain = (value) => (Math.abs(value) >= 1e4 ? value.toLocaleString("en") : value);
  return `${plain(low)} to ${plain(high)}`;
}

function columnRow(name, used, ...cells) {
  const box = element("input", { type: "checkbox", value: name, defaultChecked: used });
  return row([element("label", { className: "tick" }, box, name), ...cells]);
}

const preview = attempt("#training", async () => {
  $("#start").disabled = true;
  for (const part of ["#columns", "#column-warnings"]) $(part).replaceChildren();
  $("#sales-summary").textContent = "Reading the file…";
  const found = await readColumns(upload(file, choices("#training"))).finally(() => $("#sales-summary").replaceChildren());
  $("#target").replaceChildren(new Option("Choose…", ""), ...found.names.map((name) => new Option(name, name)));
  $("#target").value = found.target ?? "";
  const size = `${count(found.rows.read, "row")} and ${count(found.names.length, "column")}.`;
  if (found.problem) {
    if (found.target || !found.problem.includes("target")) throw new Error(found.problem);
    $("#sales-summary").textContent = `${size} Choose the column that holds the price.`;
    return;
  }
  const dropped = leftOut(found.rows) && ` Left out: ${leftOut(found.rows)}.`;
  $("#sales-summary").textContent = `${size}${dropped} The ticked columns will be used.`;
  $("#columns").append(table(["Column", "Understood as", "Values"], [
    ...found.ignored.map(({ name, reason }) => columnRow(name, false, `left out: ${reason}`, "")),
    ...found.features.map((feature) => columnRow(feature.name, true, feature.kind, span(feature))),
  ]));
  $("#column-warnings").append(...items(found.warnings));
  $("#start").disabled = false;
});

/** Follow a job to its end, and return its result unless it was cancelled. */
async function follow(job) {
  while (["queued", "running"].includes(job.status)) {
    $("#progress span").textContent = job.stage || job.status;
    $("#progress progress").value = job.progress;
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    job = await json(`jobs/${job.id}`, { method: cancelled ? "DELETE" : "GET" });
  }
  if (job.status === "failed") throw new Error(job.error);
  return job.result;
}

function setBusy(busy) {
  for (const control of document.querySelectorAll("#train :is(input, select), #start")) control.disabled = busy;
  $("#progress").hidden = !busy;
  $("#progress span").textContent = "Sending the file";
  $("#progress progress").removeAttribute("value");
  $(busy ? "#cancel" : "#start").focus();
}

$("#training").onsubmit = attempt("#training", async () => {
  const names = (selector) => [...$("#columns").querySelectorAll(selector)].map(({ value }) => value);
  const query = {
    ...choices("#training"),
    model: $("#model-name").value,
    include: names("input:checked:not([checked])"),
    exclude: names("input[checked]:not(:checked)"),
  };
  cancelled = false;
  setBusy(true);
  const result = await json("train", upload(file, query, { Prefer: "respond-async" }))
    .then(follow).finally(() => setBusy(false));
  if (!result) return;
  await finish(result);
  $("#training").hidden = true;
});

$("#cancel").onclick = () => {
  cancelled = true;
  $("#training").hidden = $("#progress").hidden;
  if ($("#training").hidden) $("#sales-file").focus();
};
$("#target").onchange = preview;
$("#training details").onchange = preview;
onFile($("#sales-file"), (chosen) => {
  file = chosen;
  $("#training").reset();
  $("#training").hidden = false;
  $("#target").replaceChildren();
  $("#model-name").value = $("#model").value || "default";
  $("#sales-name").textContent = file.name;
  $("#sales-name").focus();
  preview();
});
