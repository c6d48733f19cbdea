// Keeps each first read's progress up to date. Without it, reloading the page does the same.

async function follow() {
  if (!document.querySelector("[data-reading]")) return;
  const reply = document.hidden ? null : await fetch("/settings/repositories/progress", { redirect: "manual" }).catch(() => null);
  if (reply?.type === "opaqueredirect") return; // Signed out.
  if (reply?.ok) {
    const fresh = new DOMParser().parseFromString(await reply.text(), "text/html");
    for (const old of document.querySelectorAll("[data-reading]")) old.replaceWith(fresh.getElementById(old.id) ?? old);
  }
  setTimeout(follow, 2000);
}

setTimeout(follow, 1000);
