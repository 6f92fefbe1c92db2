// Writes what the page chose to show into its address, in place of the current history entry.
export default function ({ data }) {
  const here = new URL(location.href);
  const drawn = Object.entries(data.params);
  const isSame =
    here.pathname.endsWith(data.path) &&
    drawn.length === new Set(here.searchParams.keys()).size &&
    drawn.every(([name, value]) => here.searchParams.getAll(name).at(-1) === value);
  if (!isSame) return; // The viewer has moved on meanwhile.
  history.replaceState(null, "", data.pinned);
  dispatchEvent(new PopStateEvent("popstate"));
}
