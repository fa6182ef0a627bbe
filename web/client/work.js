// Solves an ALTCHA challenge (PBKDF2/SHA-256). The browser derives keys off the page's thread.

const MAX_COUNTER = 100000;
const KEYS_AT_ONCE = 32;

/** @param {string} hex */
export function fromHex(hex) {
  return Uint8Array.from(hex.match(/../g) || [], (pair) => parseInt(pair, 16));
}

/** @param {ArrayBuffer} bytes */
export function toHex(bytes) {
  return Array.from(new Uint8Array(bytes), (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/**
 * @param {{nonce: string, salt: string, cost: number, keyLength: number, keyPrefix: string}} parameters
 * @param {() => boolean} isWanted
 * @returns {Promise<{counter: number, derivedKey: string} | null>}
 */
export async function solveWork({ nonce, salt, cost, keyLength, keyPrefix }, isWanted) {
  const method = { name: "PBKDF2", hash: "SHA-256", salt: fromHex(salt), iterations: cost };
  /** @param {number} counter */
  const attempt = async (counter) => {
    const password = fromHex(nonce + counter.toString(16).padStart(8, "0"));
    const key = await crypto.subtle.importKey("raw", password, "PBKDF2", false, ["deriveBits"]);
    return {
      counter,
      derivedKey: toHex(await crypto.subtle.deriveBits(method, key, keyLength * 8)),
    };
  };
  for (let first = 0; first < MAX_COUNTER && isWanted(); first += KEYS_AT_ONCE) {
    const counters = Array.from({ length: KEYS_AT_ONCE }, (_, index) => first + index);
    const attempts = await Promise.all(counters.map(attempt));
    const solution = attempts.find(({ derivedKey }) => derivedKey.startsWith(keyPrefix));
    if (solution) return solution;
  }
  return null;
}
