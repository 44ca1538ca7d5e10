import { mkdirSync } from 'node:fs';
import { join } from 'node:path';

import { root } from '../support/paths.js';
import { until } from '../support/wait.js';

/** The colours of the icons in icons/tray. */
export const icons = { fine: '#259561', needsYou: '#e0403a' };

const PANEL = '1280x32+0+0';
const UPPER_PART = '1280x500+0+0';
/** Tesseract misreads text at the size of a screen's. */
const ZOOM = 2;

/** A desktop's display as a person uses it: by reading what is drawn, and with the pointer. */
export class Screen {
  #desktop;

  constructor(desktop) {
    this.#desktop = desktop;
  }

  /** Waits until an icon of this colour is in the panel, and gives a point on it. */
  icon(colour) {
    const find = async () => {
      const pixels = await this.#desktop.run('import', '-window', 'root', '-crop', PANEL, '-depth', '8', 'txt:-');
      const lines = pixels.split('\n').filter((line) => line.includes(colour.toUpperCase()));
      return lines.length > 20 && lines[lines.length >> 1].split(/[,:]/, 2).map(Number);
    };
    return until(find, `an icon in ${colour}`, { every: 1000 });
  }

  /** Waits until a line of text matches, and gives a point on the match. */
  text(pattern) {
    let lines = [];
    const find = async () => {
      lines = await this.#read();
      for (const words of lines) {
        const match = pattern.exec(sentence(words));
        if (match) return words[match.input.slice(0, match.index).split(' ').length - 1].middle;
      }
    };
    return until(find, () => `${pattern} in:\n${lines.map(sentence).join('\n')}`, { every: 1000 });
  }

  /** Moves in two steps, since a compositor takes the first as the pointer's arrival. */
  click([x, y], button = 1) {
    const steps = ['mousemove', x - 1, y, 'sleep', 0.2, 'mousemove', x, y, 'sleep', 0.2, 'click', button];
    return this.#desktop.run('xdotool', ...steps.map(String));
  }

  /** Saves target/screenshots/NAME.png. */
  save(name) {
    const folder = join(root, 'target', 'screenshots');
    mkdirSync(folder, { recursive: true });
    return this.#desktop.run('import', '-window', 'root', join(folder, `${name}.png`));
  }

  /** Each line on the screen, as its words. Both shells are set up with light text on a dark ground. */
  async #read() {
    const picture = this.#desktop.path('screen.pgm');
    const blackOnWhite = ['-colorspace', 'gray', '-negate', '-resize', `${ZOOM * 100}%`, '-level', '15%,55%', '-depth', '8'];
    await this.#desktop.run('convert', 'x:root', '-crop', UPPER_PART, ...blackOnWhite, picture);
    const table = await this.#desktop.run('env', 'OMP_THREAD_LIMIT=1', 'tesseract', picture, '-', '--psm', '11', 'tsv');
    const lines = [];
    for (const [level, , , , , , ...rest] of table.split('\n').map((row) => row.split('\t'))) {
      const [left, top, width, height] = rest.map((number) => number / ZOOM);
      if (level === '4') lines.push([]);
      if (level === '5') lines.at(-1).push({ text: rest[5], middle: [left + width / 2, top + height / 2].map(Math.round) });
    }
    return lines;
  }
}

function sentence(words) {
  return words.map(({ text }) => text).join(' ');
}
