const PAGE = 50;
const byId = (id) => document.getElementById(id);
const plain = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
const facts = [...document.querySelectorAll("#facts li")].map((item) => ({
  item,
  text: plain(item.textContent),
}));
let limit = PAGE;

function show() {
  const words = plain(byId("search").value).split(/\s+/);
  const fits = (item, key) => !byId(key).value || item.dataset[key] === byId(key).value;
  let found = 0;
  for (const { item, text } of facts) {
    const matches =
      fits(item, "relation") && fits(item, "state") && words.every((word) => text.includes(word));
    item.hidden = !(matches && ++found <= limit);
  }
  byId("shown").value = `${found.toLocaleString("en")} of the top ${facts.length.toLocaleString("en")}`;
  byId("more").hidden = found <= limit;
}

const form = document.querySelector("#facts form");
form.addEventListener("submit", (event) => event.preventDefault());
form.addEventListener("input", () => {
  limit = PAGE;
  show();
});
byId("more").addEventListener("click", () => {
  limit += 4 * PAGE;
  show();
});
show();
