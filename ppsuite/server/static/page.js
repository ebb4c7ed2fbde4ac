// File names, messages and what a model read are only ever set as text, never as markup.

const $ = (id) => document.getElementById(id);
const copyButtons = document.querySelectorAll("[data-copy]");

let picture = null;
let pending = null; // aborts the request in flight, so that a late answer never replaces a newer one

function say(message, failed = false) {
  $("status").textContent = message;
  $("status").classList.toggle("failed", failed);
}

async function call(address, options = {}) {
  // A header cannot hold other characters than these, and neither can a right key.
  const headers = $("key") ? { "X-API-Key": $("key").value.trim().replace(/[^!-~]/g, " ") } : {};
  const response = await fetch(address, { ...options, headers }).catch(() => {
    throw new Error("The service cannot be reached.");
  });
  if (response.ok) return response;
  if (response.status === 401) throw new Error("The API key is missing or wrong.");
  const refusal = await response.json().catch(() => ({}));
  throw new Error(refusal.detail ?? `The service answered ${response.status}.`);
}

async function listModels() {
  try {
    const { models } = await (await call("v1/models")).json();
    $("model").replaceChildren(...models.map(({ name }) => new Option(name, name)));
    say("");
    await predict();
  } catch (error) {
    say(error.message, true);
  }
}

async function predict() {
  if (!picture) return;
  if (!$("model").value) return listModels();
  pending?.abort();
  const { signal } = (pending = new AbortController());
  const [body, start] = [new FormData(), performance.now()];
  body.append("file", picture);
  const query = new URLSearchParams({ overlay: true, page: $("page").value || 1 });
  $("stage").ariaBusy = "true";
  say(`Working on ${picture.name}…`);
  try {
    const address = `v1/models/${encodeURIComponent($("model").value)}/predict?${query}`;
    const response = await call(address, { method: "POST", body, signal });
    const { overlay, ...result } = await response.json();
    show(result, overlay);
    showPages(Number(response.headers.get("X-Page-Count")));
    const found = result.instances ? [`${result.instances.length} found`] : [];
    const time = `${Math.round(performance.now() - start)} ms`;
    say([picture.name, `${result.width} × ${result.height}`, ...found, time].join(" · "));
  } catch (error) {
    if (signal.aborted) return;
    show(null);
    say(error.message, true);
  }
  $("stage").ariaBusy = "false";
}

function show(result, overlay) {
  $("hint").hidden = Boolean(result);
  $("overlay").hidden = !result;
  if (result) $("overlay").src = overlay;
  $("text-title").textContent = result && result.text === undefined ? "Found" : "Text";
  $("text").textContent = result ? (result.text ?? tally(result)) : "";
  $("json").textContent = result ? laidOut(result) : "";
  for (const button of copyButtons) button.disabled = !$(button.dataset.copy).textContent;
}

function showPages(count) {
  $("paging").hidden = count < 2;
  $("page").max = count;
  $("pages").textContent = `of ${count}`;
}

function tally({ instances, mask }) {
  const counts = new Map();
  for (const { label } of instances ?? []) counts.set(label, (counts.get(label) ?? 0) + 1);
  const lines = [...counts].sort((a, b) => b[1] - a[1]).map(([label, count]) => `${count} ${label}`);
  return [...lines, ...(mask ? ["A semantic map"] : [])].join("\n");
}

// One instance to a line.
function laidOut({ instances, ...fields }) {
  const lines = Object.entries(fields).map(([key, value]) => `  "${key}": ${JSON.stringify(value)}`);
  if (instances) lines.push(`  "instances": [${instances.map((one) => `\n    ${JSON.stringify(one)}`).join(",")}\n  ]`);
  return `{\n${lines.join(",\n")}\n}`;
}

function take(file) {
  if (!file) return say("That holds no picture. Drop or paste a file or an image, not a link.", true);
  picture = file;
  $("page").value = 1;
  showPages(1);
  predict();
}

async function copy(id) {
  try {
    await navigator.clipboard.writeText($(id).textContent);
    say("Copied.");
  } catch {
    // Browsers give the clipboard only to HTTPS and localhost.
    getSelection().selectAllChildren($(id));
    say("Selected: press Ctrl+C or ⌘C to copy.");
  }
}

for (const id of ["choose", "hint"]) $(id).addEventListener("click", () => $("file").click());
for (const id of ["model", "page"]) $(id).addEventListener("change", predict);
for (const button of copyButtons) button.addEventListener("click", () => copy(button.dataset.copy));
$("file").addEventListener("change", ({ target }) => {
  if (target.files.length) take(target.files[0]);
  target.value = ""; // so that the same file can be chosen again
});
$("controls").addEventListener("submit", (event) => {
  event.preventDefault();
  if (!$("model").value) listModels();
  else predict();
});
addEventListener("paste", ({ target, clipboardData: { files } }) => {
  if (files.length || !(target instanceof HTMLInputElement)) take(files[0]);
});
for (const kind of ["dragover", "dragleave", "drop"]) {
  addEventListener(kind, (event) => {
    event.preventDefault();
    $("stage").classList.toggle("over", kind === "dragover");
    if (kind === "drop") take(event.dataTransfer.files[0]);
  });
}

if ($("key")) say("This service needs its API key.");
else listModels();
