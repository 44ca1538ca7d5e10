export { createHome } from './home.js';
export { freePort, mockHttp } from './http.js';
export { binary, corpus, root, tools } from './paths.js';
export { Process } from './process.js';
export { until } from './wait.js';
