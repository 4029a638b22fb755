// Building the page and writing numbers. Text only ever goes in as text nodes, never as HTML.

export const $ = (selector) => document.querySelector(selector);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.flat().filter((child) => child !== false));
  return made;
}

export const items = (texts) => texts.map((text) => element("li", {}, text));
export const row = (cells, properties) => element("tr", properties, cells.map((cell) => element("td", {}, cell)));
export const table = (headings, rows) => element("table", {},
  element("thead", {}, element("tr", {}, headings.map((text) => element("th", { scope: "col" }, text)))),
  element("tbody", {}, rows));

/** A handler that shows what went wrong in the `.error` of one part of the page. */
export const attempt = (part, action) => async (event) => {
  if (event?.type === "submit") event.preventDefault();
  const error = $(`${part} > .error`);
  error.textContent = "";
  try {
    await action(event);
  } catch ({ message }) {
    error.textContent = message;
    const remedies = /(encoding|sheet|decimal|day_first)=/.test(message) && $(`${part} details`);
    if (!remedies) return;
    remedies.open = true;
    error.append("\nYou can choose that here, under “How the file is written”.");
  }
};

/** The options chosen in a form: those of its fields that have a name. */
export const choices = (form) => Object.fromEntries(new FormData($(form)));

/** Wrap an async function so that an answer overtaken by a later call never arrives. */
export function latest(ask) {
  let last;
  return (...values) => new Promise((resolve, reject) => {
    const mine = last = ask(...values);
    mine.then((answer) => mine === last && resolve(answer), (error) => mine === last && reject(error));
  });
}

/** Call `take` with each file that is chosen for, or dropped on, a file input. */
export function onFile(input, take) {
  for (const type of ["dragenter", "dragleave", "drop"]) {
    input.addEventListener(type, () => input.parentElement.classList.toggle("over", type === "dragenter"));
  }
  input.onchange = () => {
    const [file] = input.files;
    input.value = ""; // So that the same file can be chosen again.
    if (file) take(file);
  };
}

const written = (options) => (value) => value?.toLocaleString("en", options) ?? "–";
export const whole = written({ maximumFractionDigits: 0 });
export const percent = written({ style: "percent", minimumFractionDigits: 1, maximumFractionDigits: 1 });
export const ratio = written({ minimumFractionDigits: 3, maximumFractionDigits: 3 });
export const count = (number, noun) => `${whole(number)} ${noun}${number === 1 ? "" : "s"}`;

/** An amount, with the decimals that suit an amount of size `like`. */
export function money(value, like = value) {
  const digits = Math.max(0, Math.min(8, 3 - Math.floor(Math.log10(Math.abs(like) || 1e3))));
  return written({ minimumFractionDigits: digits, maximumFractionDigits: digits })(value);
}

export const leftOut = ({ left_out }) =>
  Object.entries(left_out).map(([reason, rows]) => `${count(rows, "row")} (${reason})`).join(", ");
