// A classic script, so that the theme is set before the first paint.
{
  const system = matchMedia("(prefers-color-scheme: dark)");
  const ofSystem = () => (system.matches ? "dark" : "light");
  const other = () => (document.documentElement.dataset.theme === "dark" ? "light" : "dark");
  let chosen = null;
  try {
    chosen = localStorage.getItem("theme");
  } catch {
    // Storage is blocked, so a choice lasts until the next load.
  }

  const apply = () => {
    document.documentElement.dataset.theme = chosen ?? ofSystem();
    const label = other() === "dark" ? "Dark theme" : "Light theme";
    document.getElementById("theme")?.replaceChildren(label);
  };

  apply();
  system.addEventListener("change", apply);
  addEventListener("DOMContentLoaded", () => {
    apply();
    document.getElementById("theme").addEventListener("click", () => {
      chosen = other() === ofSystem() ? null : other();
      apply();
      if (chosen) localStorage.setItem("theme", chosen);
      else localStorage.removeItem("theme");
    });
  });
}
