// Pricing with the version shown: one house in a form, or a whole file.
import { call, json, upload } from "./api.js";
import { $, attempt, choices, count, element, items, latest, money, onFile, row } from "./dom.js";

const LONGEST_MENU = 60; // A category with more levels is typed, with suggestions.
const MOST_REASONS = 8;
const ask = latest((request) => json("predict", request));
let query, fields, file;

function control({ kind, required, typical, low, high, levels }, place) {
  // The sale date is never required, and a house is best valued as of the latest sale.
  if (kind === "date") return [element("input", { type: "date", value: (required ? typical : high).slice(0, 10) })];
  if (kind !== "category") {
    const min = kind === "number" && low >= 0 ? 0 : "";
    return [element("input", { type: "number", step: "any", min, value: Number(typical.toPrecision(7)) })];
  }
  const options = levels.map((level) => new Option(level, level, false, level === typical));
  if (levels.length <= LONGEST_MENU) return [element("select", {}, new Option("Don't know", ""), options)];
  const input = element("input", { value: typical });
  input.setAttribute("list", `levels-${place}`);
  return [input, element("datalist", { id: `levels-${place}` }, options)];
}

export function showHouseForm({ model, version, features }) {
  if (query?.model === model && query.version === version) return; // Keep what was typed.
  query = { model, version, missing: "impute" };
  fields = features.map((feature, place) => [feature.name, ...control(feature, place)]);
  $("#fields").replaceChildren(...fields.map((parts) => element("label", {}, parts)));
  for (const part of document.querySelectorAll("#answer, #download, #price .error")) part.replaceChildren();
  $("#batch details").open = false;
}

/** From the base to the price, by the largest contributions and the sum of the rest. */
function reasons({ base, contributions, price }) {
  const ranked = Object.entries(contributions).sort(([, a], [, b]) => Math.abs(b) - Math.abs(a));
  const rest = ranked.length > MOST_REASONS + 1 ? ranked.splice(MOST_REASONS) : [];
  if (rest.length) ranked.push([count(rest.length, "other"), rest.reduce((sum, [, each]) => sum + each, 0)]);
  const largest = Math.max(...ranked.map(([, amount]) => Math.abs(amount))) || 1;
  return element("table", {}, row(["An average house", "", money(base, price)]), ranked.map(([name, amount]) => {
    const bar = element("div", { className: amount < 0 ? "bar down" : "bar" });
    bar.style.width = `${50 * Math.abs(amount) / largest}%`;
    return row([name, bar, `${amount < 0 ? "−" : "+"}${money(Math.abs(amount), price)}`]);
  }));
}

$("#house").onsubmit = attempt("#house", async () => {
  const house = Object.fromEntries(fields.map(([name, { type, value }]) =>
    [name, value === "" ? null : type === "number" ? Number(value) : value]));
  const reply = await ask({
    method: "POST",
    query: { ...query, explain: true },
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify([house]), // In a list, since a column may be named "rows".
  }).finally(() => $("#answer").replaceChildren());
  const [{ price, low, high, warnings }] = reply.predictions;
  $("#answer").append(
    element("p", {}, element("strong", { className: "amount" }, money(price)),
      `9 in 10 such houses sell for ${money(low, price)} to ${money(high, price)}`),
    element("ul", { className: "warnings" }, items(warnings)),
    element("h3", {}, "What drove the price"),
    reasons({ ...reply, ...reply.predictions[0] }));
  $("#answer").className = "";
  $("#answer").scrollIntoView({ block: "nearest" });
});
$("#house").oninput = () => { $("#answer").className = "outdated"; };

const priceFile = attempt("#batch", async () => {
  $("#download").textContent = `Pricing ${file.name}…`;
  const request = upload(file, { ...query, ...choices("#batch"), on_error: "skip" });
  const priced = await call("predict", request).then((response) => response.blob())
    .finally(() => $("#download").replaceChildren());
  const extension = /parquet|arrow/.exec(priced.type) ?? "csv";
  const download = `${file.name.replace(/\.\w+(\.gz)?$/, "")}-priced.${extension}`;
  const link = element("a", { href: URL.createObjectURL(priced), download }, download);
  $("#download").replaceChildren("Downloaded ", link, ". Any row that has no price says why.");
  link.click();
});

$("#batch").append(Object.assign($("#training details").cloneNode(true), { onchange: priceFile }));
$("#batch").onsubmit = (event) => event.preventDefault(); // Enter in a field prices, as a change.
onFile($("#houses-file"), (chosen) => {
  file = chosen;
  $("#batch").reset();
  $("#batch details").open = false;
  priceFile();
});
