// Answers each line of JSON on stdin by calling the npm package.
"use strict";

const { createInterface } = require("node:readline");
const library = require("pr-tracker");

const tracker = new library.Tracker();
const IN_MILLISECONDS = ["timeout", "duration", "since"];
const camelCase = (name) => name.replace(/_([a-z])/g, (_, letter) => letter.toUpperCase());

function call({ name, arguments: given, payload }) {
  const owner = camelCase(name) in tracker ? tracker : library;
  const operation = owner[camelCase(name)];
  if (!operation) throw new Error(`the package has no ${camelCase(name)}`);

  const options = payload === null ? {} : { payload };
  for (const [key, value] of Object.entries(given)) {
    options[camelCase(key)] = IN_MILLISECONDS.includes(key) ? value * 1000 : value;
  }
  // An argument goes to the parameter of its name, and the rest to `options`.
  const parameters = String(operation).match(/\((.*?)\)/s)[1].match(/\w+/g) ?? [];
  const values = parameters.map((parameter) => (parameter === "options" ? options : options[parameter]));
  for (const parameter of parameters) delete options[parameter];
  return operation.apply(owner, values);
}

async function collected(result) {
  if (!result?.[Symbol.asyncIterator]) return result;
  const items = [];
  for await (const item of result) items.push(item);
  return items;
}

async function main() {
  for await (const line of createInterface({ input: process.stdin })) {
    try {
      console.log(JSON.stringify({ ok: (await collected(call(JSON.parse(line)))) ?? null }));
    } catch (error) {
      if (!error.code) throw error;
      const { code, message, retryAt } = error;
      console.log(JSON.stringify({ error: { code, message, retry_at: retryAt && retryAt / 1000 } }));
    }
  }
}

main();
