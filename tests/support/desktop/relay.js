import { mockHttp } from '../http.js';

export const missingAccess = { status: 403, json: { message: 'Missing Access', code: 50001 } };
export const accepted = { json: { id: '900000000000000001' } };

/** A home that relays `outbox.jsonl` to a mock Discord, which gives `reply`. */
export async function discordRelay(t, desktop, reply) {
  const discord = await mockHttp(t, reply);
  const home = desktop.createHome(`
    [sources.relay]
    type = "outbox"
    path = "outbox.jsonl"

    [destinations.team]
    type = "discord"
    channel = "123456789012345678"
    token = "not-a-real-token"
    api_url = "${discord.url}"
  `);
  home.write('outbox.jsonl', '');
  return {
    discord,
    home,
    relay: (...texts) => home.append('outbox.jsonl', texts.map((text) => ({ to: 'team', text }))),
    delivered: () => discord.requests.filter(({ status }) => status === 200).map(({ json }) => json.content),
  };
}
