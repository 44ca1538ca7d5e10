import assert from 'node:assert/strict';
import { test } from 'node:test';

import { branch, createHome, destination, log, mockHttp, outbox, passWith, rule, services, source } from '../support/index.js';

const completion = (content, finish_reason) => ({ json: { choices: [{ message: { content }, finish_reason }] } });
const labeller = (url) => destination('model', { ...services.llm.keys(url), choices: ['Urgent', 'other'] });

test('an answer that is none of the choices is refused, holds up no other, and is asked for again by a retry', async (t) => {
  const model = await mockHttp(t, completion('<think>other?</think> "urgent"!'));
  model.script.push(completion('It is not urgent.'), completion('urgent', 'length'));
  const home = createHome(t, outbox() + labeller(model.url) + log + rule('relay', 'log', { via: 'model', text: '{{ text }} {{ result }}' }));
  await passWith(home, 'a', 'b', 'c');
  const errors = (await home.json('dead')).map(({ state, scope, error }) => `${state} ${scope} ${error}`).sort();
  assert.deepEqual(errors, ['It is not urgent.', 'urgent [cut short]'].map((answer) => `refused message The model's answer is none of the choices (it answered: ${answer})`));
  assert.deepEqual(home.lines('log.txt'), ['c Urgent']);
  await home.ok('retry', '--to', 'model');
  assert.deepEqual(home.lines('log.txt'), ['c Urgent', 'a Urgent', 'b Urgent']);
});

test('a choice is found wherever the model divides its letters, but a number is not', async (t) => {
  const model = await mockHttp(t);
  model.script.push(...['To-do.', "Don't know", 'followup', '1.1'].map((answer) => completion(answer)));
  const keys = { ...services.llm.keys(model.url), choices: ['todo', 'dont know', 'follow-up', '11'] };
  const home = createHome(t, outbox() + destination('model', keys) + log + rule('relay', 'log', { via: 'model' }));
  await passWith(home, 'a', 'b', 'c', 'd');
  assert.deepEqual(home.lines('log.txt'), ['todo', 'dont know', 'follow-up']);
});

test('check warns of a branch that waits for an answer that the choices rule out', async (t) => {
  const branches = ["result == 'urgent'", 'result == "Urgent" or fields.result == "x"', "result | lower == 'urgent'"].map((when) => branch('log', { when }));
  const home = createHome(t, outbox() + labeller('http://127.0.0.1:1') + log + rule('relay', null, { via: 'model' }) + branches.join(''));
  const [warning, ...others] = (await home.json('check')).warnings;
  assert.match(warning, /never "urgent", which is not among the `choices` of "model"/);
  assert.deepEqual(others, []);
});

test('check lets a folder save the files of a chat, and warns where a source has none', async (t) => {
  const bot = source('bot', { type: 'telegram', token: 'x', api_url: 'http://127.0.0.1:1', allow: ['1'] });
  const home = createHome(t, outbox() + bot + destination('saved', { type: 'folder', path: 'saved' }) + rule(['bot', 'relay'], 'saved'));
  assert.deepEqual((await home.json('check')).warnings.map((warning) => warning.match(/an item of "(\w+)"/)[1]), ['relay']);
});
