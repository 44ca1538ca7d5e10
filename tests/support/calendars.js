// Calendars, and runs of the real program at a chosen time.

/** The loader expands $LIB. */
export const FAKETIME = { LD_PRELOAD: '/usr/$LIB/faketime/libfaketimeMT.so.1', FAKETIME_DONT_FAKE_MONOTONIC: '1' };

/** Options for `home.run` and `home.start` that start the program's clock at `time`, in UTC. */
export function at(time) {
  const seconds = Math.ceil((new Date(time) - Date.now()) / 1000);
  return { env: { ...FAKETIME, TZ: 'UTC', FAKETIME: `${seconds < 0 ? '' : '+'}${seconds}` } };
}

/** A time as iCalendar writes it in UTC. */
export const stamp = (time) => new Date(time).toISOString().replace(/[-:]|\.\d+/g, '');

/** A VEVENT whose title is also its UID, unless its lines give one. */
export function event(title, ...lines) {
  const uid = lines.some((line) => line.startsWith('UID:')) ? [] : [`UID:${title}`];
  return ['BEGIN:VEVENT', ...uid, `SUMMARY:${title}`, ...lines, 'END:VEVENT'].join('\r\n');
}

export const calendarOf = (...parts) => ['BEGIN:VCALENDAR', 'VERSION:2.0', ...parts, 'END:VCALENDAR', ''].join('\r\n');
