// Keeps the page up to date, and adds the theme switch, the search and local times. The server renders all HTML.
"use strict";

const root = document.documentElement;
const themes = ["system", "light", "dark"];

// This runs before the first paint, so that the page never flashes in the wrong theme.
root.dataset.theme = localStorage.getItem("theme") ?? themes[0];

function nextTheme() {
  root.dataset.theme = themes[(themes.indexOf(root.dataset.theme) + 1) % themes.length];
  localStorage.setItem("theme", root.dataset.theme);
}

let relative; // Making it loads locale data, which a page without times need not wait for.
const units = [["day", 86400], ["hour", 3600], ["minute", 60]];

// The server sends absolute times, so that a page's HTML does not change as time passes.
function showRelativeTimes(parent) {
  for (const time of parent.querySelectorAll("time")) {
    relative ??= new Intl.RelativeTimeFormat("en");
    const at = new Date(time.dateTime);
    const seconds = (at - Date.now()) / 1000;
    // Time that is running out is "47 hours", and not "1 day".
    const least = (size) => (size > 60 && time.closest(".expiry") ? 2 * size : size);
    const [unit, size] = units.find(([, size]) => Math.abs(seconds) >= least(size)) ?? [];
    const text = unit ? relative.format(Math.trunc(seconds / size), unit) : seconds > 1 ? "within a minute" : "just now";
    if (time.textContent !== text) time.textContent = text;
    time.title = at.toLocaleString();
  }
}

function update(html) {
  const next = new DOMParser().parseFromString(html, "text/html");
  const logs = [...document.querySelectorAll("pre.log")];
  const scrolledBack = logs.filter((log) => log.scrollTop + log.clientHeight < log.scrollHeight - 2);
  showRelativeTimes(next);
  document.title = next.title;
  // The placeholder has nothing that is worth keeping, and morphing it into a large page is slow.
  const placeholder = document.querySelector("main[data-page=loading]");
  placeholder?.replaceChildren(...document.importNode(next.querySelector("main"), true).childNodes);
  Idiomorph.morph(document.getElementById("page"), next.getElementById("page"), {
    ignoreActiveValue: true,
    callbacks: {
      // Most of a page is the same as before. A field's value is in no attribute, so it may differ all the same.
      beforeNodeMorphed: (old, fresh) => !old.isEqualNode(fresh) || old.matches?.("form, :has(form), form *") === true,
      // Whether details are open is the reader's choice.
      beforeAttributeUpdated: (name) => name !== "open",
    },
  });
  for (const log of document.querySelectorAll("pre.log")) {
    if (!scrolledBack.includes(log)) log.scrollTop = log.scrollHeight;
  }
}

function setLive(state) {
  root.dataset.live = state;
  document.getElementById("server-lost").hidden = state !== "lost";
  for (const actions of document.querySelectorAll("[data-writes]")) {
    actions.inert = actions.disabled = state === "lost";
  }
}

let socket, reconnect;

// follow asks the server for the page at the current URL, and for every later version of it.
function follow() {
  stopFollowing();
  socket = new WebSocket(`ws://${location.host}${location.pathname}${location.search}`);
  socket.onmessage = (message) => {
    update(message.data);
    setLive("live");
  };
  socket.onclose = () => {
    setLive("lost");
    reconnect = setTimeout(follow, 2000);
  };
}

function stopFollowing() {
  clearTimeout(reconnect);
  if (!socket) return;
  socket.onmessage = socket.onclose = null;
  socket.close();
}

let typing;

function applyFilters(form) {
  clearTimeout(typing);
  const query = new URLSearchParams([...new FormData(form)].filter(([, value]) => value !== ""));
  history.replaceState(null, "", `${location.pathname}?${query}`);
  follow();
}

addEventListener("input", ({ target }) => {
  if (!target.form?.matches(".filters")) return;
  clearTimeout(typing);
  // A choice is applied at once, before an update of the page can undo it.
  if (target.matches("select")) applyFilters(target.form);
  else typing = setTimeout(applyFilters, 150, target.form);
});

// Another choice has other effects, which the user must see before confirming it.
addEventListener("change", ({ target }) => {
  if (!target.form?.matches(".choices")) return;
  stopFollowing();
  document.getElementById("confirm").disabled = true;
  target.form.action = `#${target.id}`; // The new page starts with the focus there.
  target.form.submit();
});

addEventListener("submit", (event) => {
  if (event.target.matches(".filters")) {
    event.preventDefault();
    applyFilters(event.target);
    return;
  }
  // One confirmation must not become two requests, and its result must not show as a change to the page it is on.
  stopFollowing();
  event.submitter.disabled = true;
});

addEventListener("click", ({ target }) => {
  if (target.closest("#theme")) nextTheme();
  if (target.closest("[data-reload]") && socket?.readyState === WebSocket.OPEN) socket.send("reload");
});

addEventListener("keypress", (event) => {
  const search = document.getElementById("search");
  if (event.key !== "/" || event.ctrlKey || event.metaKey || !search || event.target.matches("input, select")) return;
  event.preventDefault();
  search.focus();
  search.select();
});

addEventListener("DOMContentLoaded", () => {
  showRelativeTimes(document);
  setInterval(showRelativeTimes, 15000, document);
});

// These also fire when the Back button restores a page. The answer to a refused action is not followed, because
// its URL would show the confirmation again.
addEventListener("pageshow", () => root.dataset.live && follow());
addEventListener("pagehide", stopFollowing);
