// Keeps what was typed into a draft field and not yet sent, so that it survives a link and Back.
// It is held in this tab's memory only.
const FIELDS = '[class*="st-key-lx-draft-"] :is(textarea, input)';

export default function () {
  const drafts = (window.lextraceDrafts ??= new Map());
  const keyOf = (field) => field.closest('[class*="st-key-lx-draft-"]').className.match(/lx-draft-\S+/)[0];

  function keep({ target }) {
    if (target.matches(FIELDS)) drafts.set(keyOf(target), target.value);
  }

  function restore() {
    for (const field of document.querySelectorAll(FIELDS)) {
      const draft = drafts.get(keyOf(field));
      if (!draft || field.value) continue;
      // React notices a new value only if it is set through the element's own class.
      Object.getOwnPropertyDescriptor(Object.getPrototypeOf(field), "value").set.call(field, draft);
      field.dispatchEvent(new Event("input", { bubbles: true }));
    }
  }

  const watcher = new MutationObserver(() => requestAnimationFrame(restore));
  requestAnimationFrame(restore);
  watcher.observe(document.body, { childList: true, subtree: true });
  document.addEventListener("input", keep);
  return () => {
    watcher.disconnect();
    document.removeEventListener("input", keep);
  };
}
