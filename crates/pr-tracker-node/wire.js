// Values to and from the JSON that the native module speaks.
// @ts-check
"use strict";

class PrTrackerError extends Error {
  /**
   * @param {string} code
   * @param {string} message
   * @param {number} [retryAt] In Unix seconds.
   */
  constructor(code, message, retryAt) {
    super(message);
    this.name = "PrTrackerError";
    this.code = code;
    if (retryAt !== undefined) this.retryAt = new Date(retryAt * 1000);
  }
}

/** @param {string} name */
const snakeCase = (name) => name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);

/** @param {string} name */
const camelCase = (name) => name.replace(/_([a-z])/g, (_, letter) => letter.toUpperCase());

/** @param {string} message */
const typeError = (message) => Object.assign(new TypeError(message), { code: "invalid_type" });

/** @param {string} message */
const rangeError = (message) => Object.assign(new RangeError(message), { code: "invalid_input" });

/**
 * @param {unknown} value
 * @returns {value is Record<string, unknown>}
 */
const isObject = (value) => typeof value === "object" && value !== null && !Array.isArray(value);

/**
 * @param {unknown} options
 * @returns {Record<string, unknown>}
 */
function checkOptions(options = {}) {
  if (!isObject(options)) throw typeError("options: expected an object");
  return options;
}

/**
 * Refuses what JSON would drop. An argument that vanished would leave its default in force.
 * @param {string} name
 * @param {unknown} value
 */
function kept(name, value) {
  const type = typeof value;
  if (["function", "symbol", "bigint"].includes(type)) throw typeError(`${name}: it cannot be a ${type}`);
  if (typeof value === "number" && !Number.isFinite(value)) throw rangeError(`${name}: it cannot be ${value}`);
  return value;
}

/**
 * @param {Record<string, unknown>} positional
 * @param {unknown} [options]
 */
function encode(positional, options) {
  const entries = [...Object.entries(checkOptions(options)), ...Object.entries(positional)];
  const given = entries.filter(([, value]) => value != null);
  return JSON.stringify(Object.fromEntries(given.map(([name, value]) => [snakeCase(name), kept(name, value)])));
}

/** @param {unknown} payload */
function encodePayload(payload) {
  if (typeof payload === "string") return payload;
  if (payload instanceof Uint8Array) return new TextDecoder().decode(payload);
  if (!isObject(payload)) throw typeError("payload: expected an object, or JSON as a string or bytes");
  return JSON.stringify(payload);
}

/**
 * Replaces halves of surrogate pairs, which text has where it was cut, and which Rust refuses.
 * @param {unknown} text
 */
const wellFormed = (text) => (typeof text === "string" ? text.toWellFormed() : text);

/**
 * @param {string} name
 * @param {unknown} milliseconds
 */
function seconds(name, milliseconds) {
  if (milliseconds == null) return undefined;
  if (typeof milliseconds !== "number") throw typeError(`${name}: expected a number of milliseconds`);
  // JSON has no infinity.
  return Math.min(milliseconds, Number.MAX_VALUE) / 1000;
}

/**
 * @param {string} envelope
 * @returns {any}
 */
function decode(envelope) {
  const { ok, error } = JSON.parse(envelope);
  if (!error) return ok;
  if (error.code === "invalid_type") throw typeError(error.message.replace(/^\w+(?=:)|`\w+`/g, camelCase));
  if (error.code === "invalid_input") throw rangeError(error.message);
  throw new PrTrackerError(error.code, error.message, error.retry_at);
}

module.exports = { PrTrackerError, checkOptions, decode, encode, encodePayload, seconds, typeError, wellFormed };
