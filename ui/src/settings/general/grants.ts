// An agent's grant in words, and the lines that connect its client.

import type { Values } from '../../form/schema';
import type { CommandLine } from '../../lib/api';

/** The file gives one name as a string, or several as a list. */
export const namesIn = (value: unknown): string[] => [value ?? []].flat().map(String);

export function describeGrant({ send, read, approve, limit }: Values): string {
  const sources = namesIn(read).map((entry) => entry.replace(/^tag:/, 'sources tagged '));
  const conditions = [approve && 'after your approval', limit && `up to ${String(limit)}`].filter(Boolean);
  const sends = namesIn(send).length > 0 ? [`Sends to ${namesIn(send).join(', ')}`, ...conditions].join(', ') : 'Sends nothing';
  return `${sends}. Reads ${sources.join(', ') || 'nothing'}.`;
}

const quoted = (word: string): string => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`);

function shell(start: string, agent: string, { program, home }: CommandLine): string {
  const env = home ? ['--env', `WAYBILL_HOME=${home}`] : [];
  return [start, ...[...env, '--', program, 'mcp', agent].map(quoted)].join(' ');
}

const server = (agent: string, { program, home }: CommandLine) => ({
  command: program,
  args: ['mcp', agent],
  ...(home && { env: { WAYBILL_HOME: home } }),
});

interface Client {
  /** Where the lines go. */
  place: string;
  lines: (agent: string, line: CommandLine) => string;
}

const asJson: Client['lines'] = (agent, line) => JSON.stringify({ mcpServers: { waybill: server(agent, line) } }, null, 2);

export const CLIENTS = {
  'Claude Code': { place: 'Run this in a terminal.', lines: (agent, line) => shell('claude mcp add --scope user waybill', agent, line) },
  Codex: { place: 'Run this in a terminal.', lines: (agent, line) => shell('codex mcp add waybill', agent, line) },
  'Claude Desktop': { place: 'Add this to claude_desktop_config.json.', lines: asJson },
  Cursor: { place: 'Add this to ~/.cursor/mcp.json.', lines: asJson },
  'VS Code': {
    place: 'Add this to .vscode/mcp.json.',
    lines: (agent, line) => JSON.stringify({ servers: { waybill: { type: 'stdio', ...server(agent, line) } } }, null, 2),
  },
} satisfies Record<string, Client>;
