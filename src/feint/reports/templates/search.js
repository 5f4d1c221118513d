const box = document.querySelector("#search"), choice = document.querySelector("#threat");
const examples = [...document.querySelectorAll(".example")].map(node => [node, node.textContent.toLowerCase()]);
function filter() {
  const terms = box.value.toLowerCase().split(/\s+/);
  let shown = 0;
  for (const [node, text] of examples) {
    node.hidden = !(terms.every(term => text.includes(term)) && ["", node.dataset.threat].includes(choice.value));
    shown += !node.hidden;
  }
  document.querySelector("#shown").textContent = shown;
}
box?.addEventListener("input", filter);
choice?.addEventListener("change", filter);
