// The service's public API. Paths are relative, so the page also works under a gateway's prefix.

export const setKey = (key) => sessionStorage.setItem("housefit-key", key);

/** The response to a request. A refusal is thrown, in the service's own words. */
export async function call(path, { query = {}, headers = {}, ...request } = {}) {
  const pairs = Object.entries(query).flatMap(([name, values]) =>
    [values].flat().filter((value) => value !== "").map((value) => [name, value]));
  const key = sessionStorage.getItem("housefit-key");
  if (key) headers.Authorization = `Bearer ${key}`;
  const url = pairs.length ? `${path}?${new URLSearchParams(pairs)}` : path;
  const response = await fetch(url, { headers, ...request }).catch(() => {
    throw new Error("The service did not answer. Check that it is running, and try again.");
  });
  if (response.ok) return response;
  const { detail = `The service answered ${response.status}.` } = await response.json().catch(() => ({}));
  throw new Error(Array.isArray(detail) ? detail.slice(0, 5).map(({ msg }) => msg).join("\n") : detail);
}

export const json = async (path, request) => (await call(path, request)).json();

/** A request that sends a file. Its content tells its format: Windows calls CSV files Excel's. */
export const upload = (file, query, headers = {}) => ({
  method: "POST", body: file, query, headers: { "Content-Type": "application/octet-stream", ...headers },
});
