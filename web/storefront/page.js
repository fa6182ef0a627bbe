// The little that the storefront's pages do in the browser. Signing in and paying work without it.

/** A second click would use up the code, and the browser would follow only that one's refusal. */
const IGNORE_CLICKS_MS = 3000;
const DEADLINE_POLL_MS = 500;
const PAY_TIMEOUT_MS = 30000;

/** @param {string} id */
function input(id) {
  return /** @type {HTMLInputElement | null} */ (document.getElementById(id));
}

// Mail gives deadlines in this zone.
const zone = input("zone");
if (zone) zone.value = Intl.DateTimeFormat().resolvedOptions().timeZone || "";

// A shop's sign-in sends the buyer back with a token, which no server sees in the fragment.
const token = new URLSearchParams(location.hash.slice(1)).get("token");
const tokenField = input("token");
if (token) history.replaceState(null, "", location.pathname + location.search);
if (token && tokenField && tokenField.form) {
  tokenField.value = token;
  tokenField.form.submit();
}

// The server does not know the browser's time zone, and cannot remove the Pay button later.
const deadline = document.querySelector("time");
if (deadline) {
  const { lang } = document.documentElement;
  const locale = navigator.languages.find((tag) => tag.toLowerCase().startsWith(`${lang}-`));
  deadline.textContent = new Date(deadline.dateTime).toLocaleString(locale || lang, {
    year: "numeric",
    month: "short",
    day: "numeric",
    hour: "numeric",
    minute: "2-digit",
    timeZoneName: "short",
  });
  // A timer does not run while a phone sleeps, so the clock is polled.
  const reloadAt = Date.now() + Number(deadline.dataset.remainingMs);
  const timer = setInterval(() => {
    // A click that waits for Stripe extends the deadline.
    if (Date.now() < reloadAt || performance.now() - submittedAt < PAY_TIMEOUT_MS) return;
    clearInterval(timer);
    location.replace(String(deadline.dataset.reloadUrl));
  }, DEADLINE_POLL_MS);
}

let submittedAt = -Infinity;
addEventListener("submit", (event) => {
  if (performance.now() - submittedAt < IGNORE_CLICKS_MS) event.preventDefault();
  else submittedAt = performance.now();
});

export {};
