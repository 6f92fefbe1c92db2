// Streamlit follows the browser's history, so a link to a view needs no reload.
export default function ({ data }) {
  document.documentElement.lang = data.language;

  // Signing in always leads to the first page, so the view that was asked for is kept meanwhile.
  const wanted = sessionStorage.getItem("lx-wanted");
  if (data.signed_out) {
    sessionStorage.setItem("lx-wanted", location.href);
  } else if (wanted) {
    sessionStorage.removeItem("lx-wanted");
    history.replaceState(null, "", wanted);
    dispatchEvent(new PopStateEvent("popstate"));
  }

  function open(event) {
    const link = event.target.closest("a[data-view]");
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    const target = new URL(link.getAttribute("href"), location.href);
    const paging = link.closest(".lx-pager") && target.searchParams.has("after");
    if (paging || link.matches(".lx-to-top") || target.pathname !== location.pathname) {
      document.querySelector('[data-testid="stMain"]').scrollTo(0, 0);
    }
    if (link.matches(".lx-to-step")) {
      document.querySelector(".st-key-lx-steps")?.scrollIntoView({ behavior: "smooth" });
    }
    // On a phone, and under a wide graph, the step that a click opens is out of sight.
    const panel = document.querySelector(".st-key-lx-panel-step");
    if (link.closest(".lx-graph, .lx-timeline") && panel?.getBoundingClientRect().top > innerHeight - 150) {
      panel.scrollIntoView({ behavior: "smooth", block: "nearest" });
    }
    history.pushState(null, "", target);
    dispatchEvent(new PopStateEvent("popstate"));
  }

  document.addEventListener("click", open);
  return () => document.removeEventListener("click", open);
}
