// A model's versions side by side, and the choice of which is live.
import { call } from "./api.js";
import { $, attempt, element, percent, ratio, row, table, whole } from "./dom.js";

const HEADINGS = ["Version", "Typical error", "Within 10%", "R²", "Sales", "Kind", "Trained", "Actions"];
const when = (time) => (time ? new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" }) : "–");

export function showVersions({ model, versions, rollback_to }, shown, mayWrite, show) {
  const change = (path) => attempt("#versions", async () => {
    await call(`models/${model}/${path}`, { method: "POST" });
    await show(model);
    $("#versions h2").focus(); // The button that had the focus is gone.
  });
  const view = (version) => attempt("#versions", async () => {
    await show(model, version);
    $("#headline").focus();
  });
  const button = (text, version, onclick) => element("button", { onclick, ariaLabel: `${text}: version ${version}` }, text);

  const rows = [...versions].sort((a, b) => b.version - a.version).map(
    ({ version, live, created, kind, rows, holdout, error }) => row([
      [`${version} `, live && element("span", { className: "badge" }, "live")],
      percent(holdout?.mdape), percent(holdout?.ppe10), ratio(holdout?.r2), whole(rows?.used), kind ?? "–", when(created),
      error ? element("span", { title: error }, "Damaged") : [
        version !== shown && button("View", version, view(version)),
        mayWrite && !live && button("Make live", version, change(`versions/${version}/promote`)),
      ],
    ], { ariaCurrent: version === shown ? "true" : null }));
  $("#version-table").replaceChildren(table(HEADINGS, rows));
  Object.assign($("#roll-back"), {
    hidden: !mayWrite || rollback_to === null,
    textContent: `Roll back to version ${rollback_to}`,
    onclick: change("rollback"),
  });
}
