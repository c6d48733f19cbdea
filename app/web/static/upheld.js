// Conveniences only: every page works without this file, and their controls stay hidden.

for (const button of document.querySelectorAll("button[data-copy]")) {
  // Browsers offer the clipboard only over HTTPS and on loopback.
  button.hidden = !navigator.clipboard;
  button.addEventListener("click", async () => {
    await navigator.clipboard.writeText(button.parentElement.querySelector("pre").textContent);
    button.textContent = "Copied";
    setTimeout(() => (button.textContent = "Copy"), 1500);
  });
}

for (const button of document.querySelectorAll("button[data-select-all]")) {
  const boxes = [...button.form.elements].filter((field) => field.type === "checkbox");
  button.hidden = false;
  button.addEventListener("click", () => {
    const select = boxes.some((box) => !box.checked);
    for (const box of boxes) box.checked = select;
    button.textContent = select ? "Select none" : "Select all";
  });
}
