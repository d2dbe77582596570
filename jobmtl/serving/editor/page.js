// A posting's text reaches the page only as text nodes, never as markup.
const $ = (id) => document.getElementById(id);
const words = JSON.parse($("words").textContent);
const say = (name, n) => words[name].replace("{n}", n?.toLocaleString());
// The API counts in code points, and JavaScript in UTF-16 units.
const characters = (text) => Array.from(text);
const CANDIDATES = 4;

let model = null;
let latest = null; // Aborted when a newer request starts, so that answers can't cross.
let shown = { body: null, category: null, headlines: [] };

class Refusal extends Error {
  constructor(message, field) {
    super(message);
    this.field = field;
  }
}

async function call(path, request, signal) {
  const headers = { "Content-Type": "application/json" };
  const key = $("key").value.trim();
  if (/^[!-~]+$/.test(key)) headers.Authorization = `Bearer ${key}`;
  const body = request && JSON.stringify(request);
  const answer = await fetch(path, { method: body ? "POST" : "GET", headers, body, signal });
  if (answer.ok) return answer.json();
  if (answer.status === 401) {
    $("key-row").hidden = false;
    throw new Refusal(say("no_key"), "key");
  }
  if (answer.status === 503) throw new Refusal(say("busy"));
  const { error, field } = await answer.json();
  if (field === "max_chars") throw new Refusal(say("no_fit"), "limit");
  throw new Refusal(say("refused") + error);
}

async function loadModel(signal) {
  model = await call("v1/model", null, signal);
  const chosen = $("board").value;
  $("board").length = 1;
  for (const [name, limit] of Object.entries(model.boards)) {
    const text = limit ? `${name} (${say("chars", limit)})` : name;
    $("board").add(new Option(text, name, false, name === chosen));
  }
  $("llm-row").hidden = !model.llm;
  $("llm-note").textContent = say("llm_note", model.llm);
  // Without it, a browser may draw kanji in a Chinese font.
  for (const element of [$("body"), $("category"), $("read"), $("phrase"), $("headlines")]) {
    element.lang = model.language;
  }
}

async function suggest({ body, category = null, avoid = [] }) {
  latest?.abort();
  const { signal } = (latest = new AbortController());
  setBusy(true);
  try {
    if (!body.trim()) throw new Refusal(say("no_body"), "body");
    if (!model) await loadModel(signal);
    if (characters(body).length > model.max_body_chars) {
      throw new Refusal(say("too_long", model.max_body_chars), "body");
    }
    const request = { body, category, avoid: avoid.slice(-1000), candidates: CANDIDATES };
    request.board = $("board").value || null;
    request.max_chars = Number($("limit").value) || null;
    request.company = $("company").value || null;
    request.llm = Boolean(model.llm) && $("llm").checked;
    const prediction = await call("v1/predict", request, signal);
    if (prediction.model !== model.name) await loadModel(signal);
    shown = { body, category, headlines: [...avoid, ...prediction.candidates] };
    show(prediction);
    return true;
  } catch (error) {
    if (signal.aborted) return false;
    if (avoid.length && error.field === "limit") {
      $("no-others").textContent = $("status").textContent = say("no_others");
    } else {
      $("error").textContent = error instanceof Refusal ? error.message : say("unreachable");
      $("error").scrollIntoView({ block: "nearest" });
      $(error.field)?.focus();
    }
    return false;
  } finally {
    if (!signal.aborted) setBusy(false);
  }
}

function setBusy(isBusy) {
  $("form").ariaBusy = $("result").ariaBusy = String(isBusy);
  if (!isBusy) return;
  $("status").textContent = say("working");
  $("error").textContent = $("no-others").textContent = "";
}

function show(prediction) {
  $("flags").replaceChildren(...prediction.flags.map((flag) => element("li", words[flag] ?? flag)));
  $("category-row").hidden = prediction.category === null;
  $("phrase-row").hidden = prediction.phrase === null;
  $("headline-row").hidden = prediction.headline === null;
  if (prediction.category !== null) showCategory(prediction);
  $("phrase").replaceChildren(output(prediction.phrase ?? ""));
  $("headlines").replaceChildren(...prediction.candidates.map(output));
  $("source").textContent = prediction.source === "llm" ? say("by_llm") : "";
  $("model").textContent = say("model") + prediction.model;
  $("empty").hidden = true;
  $("result").hidden = false;
  showPassages(prediction.passages);
  $("status").textContent = say("done");
}

function showCategory({ category, categories, confidence, labels }) {
  const likeliestFirst = new Set([...categories.map(({ label }) => label), ...model.labels]);
  $("category").replaceChildren(...[...likeliestFirst].map((label) => new Option(label, label)));
  $("category").value = category;
  const percent = Math.round(confidence * 100);
  $("confidence").textContent = say(shown.category ? "corrected" : "confidence", percent);
  $("labels").textContent = labels.length > 1 ? say("also") + labels.slice(1).join(" / ") : "";
}

function showPassages(passages) {
  const all = characters(shown.body);
  const text = (start, end) => all.slice(start, end).join("");
  let at = 0;
  $("read").replaceChildren();
  for (const { start, end } of passages) {
    $("read").append(text(at, start), element("mark", text(start, end)));
    at = end;
  }
  $("read").append(text(at));
  $("read").scrollTop = ($("read").querySelector("mark")?.offsetTop ?? 0) - 24;
}

function element(tag, textContent) {
  return Object.assign(document.createElement(tag), { textContent });
}

function output(text) {
  const row = $("output").content.cloneNode(true);
  const [span, count, button] = row.querySelector("li").children;
  span.textContent = text;
  count.textContent = say("chars", characters(text).length);
  button.ariaLabel = `${say("copy")}: ${text}`;
  button.addEventListener("click", async () => {
    const isCopied = await copy(span);
    $("status").textContent = button.textContent = say(isCopied ? "copied" : "not_copied");
    setTimeout(() => (button.textContent = say("copy")), 1500);
  });
  return row;
}

async function copy(span) {
  try {
    await navigator.clipboard.writeText(span.textContent);
    return true;
  } catch {
    // A page on plain HTTP has no clipboard, unless it is on this machine.
    getSelection().selectAllChildren(span);
    return document.execCommand("copy");
  }
}

$("form").addEventListener("submit", async (event) => {
  event.preventDefault();
  const body = $("body").value;
  // A corrected category holds for as long as the posting is the same.
  if (await suggest({ body, category: body === shown.body ? shown.category : null })) {
    $("result").focus();
  }
});
$("body").addEventListener("keydown", (event) => {
  const isShortcut = event.key === "Enter" && (event.ctrlKey || event.metaKey);
  if (isShortcut && !event.isComposing) $("form").requestSubmit();
});
for (const id of ["board", "limit", "llm"]) {
  $(id).addEventListener("change", () => {
    if (shown.body === $("body").value && $("form").reportValidity()) suggest(shown);
  });
}
$("category").addEventListener("change", () => suggest({ ...shown, category: $("category").value }));
$("others").addEventListener("click", () => suggest({ ...shown, avoid: shown.headlines }));
$("key").addEventListener("change", () => {
  sessionStorage.key_of_jobmtl = $("key").value;
  loadModel().catch(() => {});
});

$("key").value = sessionStorage.key_of_jobmtl ?? "";
// Only to fill the list of boards, or to show that a key is wanted. Suggesting reports failures.
loadModel().catch(() => {});
