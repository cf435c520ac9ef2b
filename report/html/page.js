"use strict";
const root = document.documentElement;
const theme = document.getElementById("theme");
theme.hidden = false;
theme.addEventListener("click", () => {
  const dark = root.style.colorScheme ? root.style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.style.colorScheme = dark ? "light" : "dark";
});
// The style unfolds everything for print, but only in newer browsers.
let folded = [];
addEventListener("beforeprint", () => {
  folded = [...document.querySelectorAll("details:not([open])")];
  for (const each of folded) each.open = true;
});
addEventListener("afterprint", () => {
  for (const each of folded) each.open = false;
});
const form = document.getElementById("filters");
if (form) {
  const cards = [...document.getElementById("cards").children];
  const shown = document.getElementById("shown");
  const unfiltered = shown.textContent;
  const choices = [...form.querySelectorAll("select")];
  const search = form.elements.search;
  let texts;
  const filter = () => {
    const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
    const chosen = choices.filter((choice) => choice.value);
    texts ??= cards.map((card) => card.textContent.toLowerCase());
    let count = 0;
    cards.forEach((card, i) => {
      const matches = chosen.every((choice) => card.dataset[choice.name] === choice.value) && words.every((word) => texts[i].includes(word));
      if (card.hidden === matches) card.hidden = !matches;
      if (matches) count++;
    });
    const terms = [...chosen.map((choice) => choice.value), ...words];
    shown.textContent = terms.length ? `Showing ${count} of ${cards.length}, filtered by: ${terms.join(", ")}.` : unfiltered;
  };
  const choose = (values) => {
    search.value = "";
    for (const choice of choices) choice.value = values[choice.name] ?? "";
    filter();
  };
  const reveal = (hash) => {
    const card = document.getElementById(hash.slice(1));
    if (!card?.matches(".card")) return;
    if (card.hidden) choose({});
    card.open = true;
  };
  form.hidden = false;
  form.addEventListener("input", filter);
  form.addEventListener("reset", () => choose({}));
  form.addEventListener("submit", (event) => event.preventDefault());
  // A link to the findings chooses the filters that its data attributes name.
  document.querySelector("main").addEventListener("click", (event) => {
    const link = event.target.closest("a[href]");
    if (link?.hash === "#findings") choose(link.dataset);
    else if (link) reveal(link.hash);
  });
  reveal(location.hash);
}
