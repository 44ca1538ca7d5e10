// For tests of the `folder` source and destination.

import { readdirSync } from 'node:fs';

import { destination, source } from './toml.js';

/** The source `scans`, which fires at once for each file in the folder `in`. */
export const scans = (keys) => source('scans', { type: 'folder', path: 'in', settle: '0s', backfill: true, ...keys });

/** A destination that writes into the folder of its own name. */
export const shelf = (name, keys) => destination(name, { type: 'folder', path: name, ...keys });

/** The names in a folder of the home, sorted. */
export const list = (home, folder) => readdirSync(home.path(folder)).sort();
