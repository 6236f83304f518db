// The theme, the time zone and the pinned keys. They belong to the browser, and not to a shared view.

export const preferences = { theme: null, zone: "utc", pinnedKeys: null };

export function apply(changes) {
  Object.assign(preferences, changes);
  document.documentElement.dataset.theme = preferences.theme ?? "";
}

export const recall = () => apply(JSON.parse(localStorage.getItem("timeline.preferences")));

export function remember(changes) {
  recall();
  apply(changes);
  localStorage.setItem("timeline.preferences", JSON.stringify(preferences));
}
