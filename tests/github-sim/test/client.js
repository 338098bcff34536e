// One simulator for a test file, reset before each test, and ways to call it.
import assert from 'node:assert/strict';
import { after, beforeEach } from 'node:test';
import { start } from '../src/http.js';

const server = await start();
export const { url } = server;
export const headers = { authorization: 'Bearer dummy' };
export const call = (method, path, body) => fetch(`${url}/_sim/${path}`, { method, body: body && JSON.stringify(body) });
export async function sim(method, path, body) {
  const res = await call(method, path, body);
  assert.equal(res.status, 200, await res.clone().text());
  return res.json();
}
export const put = (fields) => sim('POST', 'prs', { repo: 'acme/web', number: 1, ...fields });
export const fault = (fields) => sim('POST', 'faults', fields);
export const post = (query, variables, options) => fetch(`${url}/graphql`, { method: 'POST', headers, body: JSON.stringify({ query, variables }), ...options });
export const gql = async (...args) => (await post(...args)).json();
export const on = (fields) => `{ repository(owner:"acme", name:"web") { pullRequest(number:1) { ${fields} } } }`;
export async function pr(fields) {
  const { data, errors } = await gql(on(fields));
  assert.equal(errors, undefined);
  return data.repository.pullRequest;
}

beforeEach(() => sim('POST', 'reset'));
after(server.close);
