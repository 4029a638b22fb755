// What the page shows: the key form, the first step, or one version of one model.
import { json, setKey } from "./api.js";
import { $, attempt, latest } from "./dom.js";
import { showHouseForm } from "./price.js";
import { showPlots, showResult, showWarnings } from "./result.js";
import { onTrained } from "./train.js";
import { showVersions } from "./versions.js";

const read = latest(async (name, number) => {
  const access = await json("access");
  const { models } = access.read ? await json("models") : { models: [] };
  const names = models.map(({ model }) => model);
  const model = [name, "default", names[0]].find((each) => names.includes(each));
  if (!model) return { access, names };
  const list = await json(`models/${model}/versions`);
  const sound = list.versions.filter(({ error }) => !error).map(({ version }) => version);
  const version = [number, list.live, Math.max(...sound)].find((each) => sound.includes(each));
  const report = version === undefined ? null : await json(`models/${model}/versions/${version}`);
  return { access, names, list, report };
});

/** Show a version: by default the live one, of the model named in the address. */
async function show(name = new URLSearchParams(location.search).get("model"), number = undefined) {
  const { access, names, list, report } = await read(name, number);
  $("#unlock").hidden = access.read;
  $("#train").hidden = !access.write;
  $("#read-only").hidden = access.write || !access.read;
  $("#welcome").hidden = !access.read || Boolean(list);
  for (const part of document.querySelectorAll("[data-with-model]")) part.hidden = !list;
  for (const part of document.querySelectorAll("[data-with-version]")) part.hidden = !report;
  if (!access.read) $("#key").focus();
  if (list) {
    history.replaceState(null, "", list.model === "default" ? location.pathname : `?model=${list.model}`);
    $("#model").replaceChildren(...names.map((each) => new Option(each, each, false, each === list.model)));
    showVersions(list, report?.version, access.write, show);
  }
  if (report) for (const showPart of [showResult, showHouseForm, showPlots]) showPart(report);
  return access;
}

$("#unlock").onsubmit = attempt("#unlock", async () => {
  setKey($("#key").value.trim());
  if (!(await show()).read) throw new Error("That key was not accepted. Check it and try again.");
  $("#key").value = "";
});
$("#change-key").onclick = () => {
  $("#unlock").hidden = false;
  $("#key").focus();
};
$("#model").onchange = attempt("main", () => show($("#model").value));
onTrained(async ({ model, version, warnings }) => {
  await show(model, version);
  showWarnings(warnings); // Only this reply says why a version did not go live.
  $("#headline").focus();
});

// A file dropped beside a drop zone would replace the page.
window.ondragover = window.ondrop = ({ target }) => target.type === "file";

attempt("main", () => show())();
