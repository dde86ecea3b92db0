// The server renders and escapes everything, so refreshing is only a swap.
async function refresh() {
  const stale = document.getElementById("stale");
  try {
    const response = await fetch(location.href, { signal: AbortSignal.timeout(5000) });
    if (!response.ok) throw new Error(response.statusText);
    const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
    // Someone who is copying a reason keeps their selection.
    if (getSelection().isCollapsed) document.querySelector("main").replaceWith(fresh.querySelector("main"));
    stale.hidden = true;
  } catch {
    stale.hidden = false;
  }
  setTimeout(refresh, 2000);
}
setTimeout(refresh, 2000);
