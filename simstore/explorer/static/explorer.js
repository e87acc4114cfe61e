// Progressive enhancement: search suggestions, keyboard shortcuts and lazily loaded fragments.

const selectAll = (selector, root = document) => [...root.querySelectorAll(selector)];
const searchInput = document.querySelector("#search");
const suggestions = document.querySelector("#suggestions");
const main = document.querySelector("main");
const picker = document.querySelector(".picker");
const FOCUS_KEY = "focusedControlId"; // In sessionStorage, from a submit until the next page loads.
const MIN_GRAPH_ZOOM = 0.8; // Keeps the graph's 15 px labels at 12 px or more.
let isFetching;
let elementBeforeSearch;

function showSuggestions(rows) {
  suggestions.replaceChildren(...rows.map(({ word, definition }, index) => {
    const option = Object.assign(document.createElement("li"), { id: `option-${index}`, role: "option" });
    const link = Object.assign(document.createElement("a"), {
      href: `/word?${new URLSearchParams({ w: word })}`,
      tabIndex: -1,
    });
    link.append(Object.assign(document.createElement("b"), { textContent: word }), definition ?? "");
    option.append(link);
    return option;
  }));
  suggestions.hidden = !rows.length;
  searchInput.ariaExpanded = rows.length > 0;
  searchInput.removeAttribute("aria-activedescendant");
}

// One request at a time, for the latest text: fast typing must not keep the store open without a gap.
async function fetchSuggestions() {
  if (isFetching) return;
  isFetching = true;
  try {
    for (let q; q !== searchInput.value; ) {
      q = searchInput.value;
      const response = await fetch(`/suggest?${new URLSearchParams({ q })}`);
      const rows = response.ok ? await response.json() : [];
      if (q === searchInput.value && document.activeElement === searchInput) showSuggestions(rows);
    }
  } finally {
    isFetching = false;
  }
}

searchInput.addEventListener("input", fetchSuggestions);
searchInput.addEventListener("focus", ({ relatedTarget }) => { elementBeforeSearch = relatedTarget; });
searchInput.addEventListener("blur", () => showSuggestions([]));
suggestions.addEventListener("mousedown", (event) => event.preventDefault()); // The searchInput keeps the focus.

searchInput.addEventListener("keydown", (event) => {
  // While an IME converts, the arrows, Enter and Escape are its own. Safari says so only by this code.
  if (event.isComposing || event.keyCode === 229) return;
  const options = [...suggestions.children];
  const selectedIndex = options.findIndex((option) => option.ariaSelected === "true");
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (step && options.length) {
    const next = options.at(selectedIndex < 0 ? Math.min(step, 0) : (selectedIndex + step) % options.length);
    for (const option of options) option.ariaSelected = option === next;
    searchInput.setAttribute("aria-activedescendant", next.id);
  } else if (event.key === "Enter" && selectedIndex >= 0) {
    options[selectedIndex].firstChild.click();
  } else if (event.key === "Escape") {
    if (options.length) showSuggestions([]);
    else (elementBeforeSearch ?? main).focus({ preventScroll: true });
  } else return;
  event.preventDefault();
});

// Moves the focus within the model picker or the neighbour lists. Returns false if it did not, so the page scrolls.
function moveFocus(columnStep, rowStep) {
  const focused = document.activeElement;
  const lists = selectAll(".neighbors");
  const row = focused.closest(".neighbors li");
  let target;
  if (picker?.open && picker.contains(focused)) {
    const controls = selectAll("summary, input, button", picker);
    target = controls[controls.indexOf(focused) + rowStep];
  } else if (row) {
    const rows = lists[lists.indexOf(row.parentNode) + columnStep]?.children ?? [];
    const index = [...row.parentNode.children].indexOf(row) + rowStep;
    target = rows[columnStep ? Math.min(index, rows.length - 1) : index]?.querySelector(".word");
  } else if (focused === document.body || focused === main) {
    target = lists[0]?.querySelector(".word");
  }
  target?.focus();
  return document.activeElement !== focused;
}

// Opens the explanation of the focused neighbour or graph element.
function openExplanation() {
  const focused = document.activeElement;
  const link = focused.closest(".neighbors li")?.querySelector(".why")
    ?? selectAll("[data-neighbor]").find((edge) => edge === focused || edge.dataset.neighbor === focused.dataset.node);
  if (link) location.assign(link.getAttribute("href"));
}

// Closes the disclosure that has the focus, or else returns the focus to the page.
function closeFocused() {
  const details = document.activeElement.closest("details[open]");
  if (details) details.open = false;
  (details?.querySelector("summary") ?? main).focus({ preventScroll: !details });
}

const shortcuts = {
  "/": () => { searchInput.focus(); searchInput.select(); },
  g: () => document.querySelector("[data-key=g]")?.click(),
  w: openExplanation,
  Escape: closeFocused,
  s: () => {
    const open = selectAll(".sql").some((details) => !details.open);
    for (const details of selectAll(".sql")) details.open = open;
  },
  ArrowLeft: () => moveFocus(-1, 0),
  ArrowRight: () => moveFocus(1, 0),
  ArrowUp: () => moveFocus(0, -1),
  ArrowDown: () => moveFocus(0, 1),
};

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target === searchInput) return;
  // A select box uses the arrows and letters itself.
  if (event.target.matches("select") && !["/", "Escape"].includes(event.key)) return;
  if (Object.hasOwn(shortcuts, event.key) && shortcuts[event.key]() !== false) event.preventDefault();
});

// Marks a neighbour in every list that has it.
for (const type of ["pointerover", "focusin"]) {
  document.addEventListener(type, ({ target }) => {
    const word = target.closest("[data-word]")?.dataset.word;
    for (const row of selectAll("[data-word]")) row.classList.toggle("same", row.dataset.word === word);
  });
}

document.addEventListener("change", ({ target }) => {
  if (target.matches("select")) target.form.requestSubmit();
});

// A control keeps the focus across the page load that it causes.
document.querySelector(".controls")?.addEventListener("submit", ({ submitter }) => {
  sessionStorage.setItem(FOCUS_KEY, submitter ? "models" : document.activeElement.id);
});

// Back and Forward restore a page with its edited controls, which no longer match its URL.
window.addEventListener("pageshow", ({ persisted }) => {
  if (!persisted) return;
  for (const form of document.forms) form.reset();
  if (picker) picker.open = false;
});
document.getElementById(sessionStorage.getItem(FOCUS_KEY))?.focus();
sessionStorage.removeItem(FOCUS_KEY);

for (const type of ["pointerdown", "focusin"]) {
  // A click on a label inside the picker first focuses `main`.
  document.addEventListener(type, ({ target }) => {
    if (picker && !picker.contains(target) && (type === "pointerdown" || target !== main)) picker.open = false;
  });
}

document.addEventListener("click", async ({ target }) => {
  if (!target.matches("[data-copy]")) return;
  await navigator.clipboard.writeText(target.nextElementSibling.textContent);
  for (const button of selectAll("[data-copy]")) button.textContent = button === target ? "Copied" : "Copy";
});

// The graph shrinks to its container, down to MIN_GRAPH_ZOOM. Beyond that it scrolls, starting at its word.
const graph = document.querySelector(".graph");
if (graph) {
  const canvas = graph.parentNode;
  new ResizeObserver(() => requestAnimationFrame(() => {
    const zoom = canvas.clientWidth / graph.getAttribute("width");
    graph.style.zoom = Math.max(MIN_GRAPH_ZOOM, Math.min(1, zoom));
    document.querySelector(".scroll-hint").hidden = zoom >= MIN_GRAPH_ZOOM;
    const center = graph.querySelector("#center").getBoundingClientRect();
    canvas.scrollLeft += center.x + center.width / 2 - canvas.getBoundingClientRect().x - canvas.clientWidth / 2;
  })).observe(canvas);
}

// Fragments load one at a time, as they enter the viewport.
async function loadFragment(link) {
  try {
    let response;
    while ((response = await fetch(link.href)).status === 503) {
      link.textContent = "Waiting while the store is written…";
      await new Promise((resolve) => setTimeout(resolve, 1000));
    }
    const html = await response.text();
    if (document.activeElement === link) Object.assign(link.closest(".card"), { tabIndex: -1 }).focus();
    link.outerHTML = html;
  } catch {
    link.textContent = "The explorer has stopped. Start it again, and reload.";
  }
}

let queue = Promise.resolve();
const observer = new IntersectionObserver((entries) => {
  for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
    observer.unobserve(target);
    queue = queue.then(() => loadFragment(target));
  }
}, { rootMargin: "300px" });
for (const link of selectAll("[data-part]")) observer.observe(link);
