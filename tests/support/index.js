export { createHome } from './home.js';
export { freePort, mockHttp } from './http.js';
export { binary, corpus, root, tools } from './paths.js';
export { linuxOnly, nodeCommand, notUnderWine, windowsOnly } from './platform.js';
export { Process } from './process.js';
export { until } from './wait.js';
export { chatDatabase, feedOf, mockTelegram, services, TOKEN } from './services.js';
export { answer, passWith, quietNow, recorder, states } from './rules.js';
export { branch, destination, log, outbox, rule, source } from './toml.js';
