import { render } from 'svelte/server';
import { expect, test } from 'vitest';
import Message from './Message.svelte';
import Prose from './Prose.svelte';

const MARKUP = '<img src="x">';

test('no part of a message becomes markup', () => {
  const files = [{ name: MARKUP, type: 'image/png', size: 1 }];
  const { body } = render(Message, { props: { recipient: MARKUP, title: MARKUP, parts: [MARKUP], html: MARKUP, files } });
  expect(body).not.toContain('<img');
  expect(body.split('&lt;img')).toHaveLength(6);
});

test('a remedy sets its commands apart, and keeps a lone backtick', () => {
  const { body } = render(Prose, { props: { text: `Run \`waybill approve ${MARKUP}\` or \` wait` } });
  expect(body.replace(/<!--.*?-->| class=".*?"/g, '')).toBe('Run <code>waybill approve &lt;img src="x"></code> or ` wait');
});
