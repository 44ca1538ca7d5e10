// Loaded into each Node under Wine. Wine 8 refuses the keep-alive option that `fetch` sets on its sockets.

const net = require('node:net');

const { connect } = net;
net.connect = (options, ...rest) => connect(typeof options === 'object' ? { ...options, keepAlive: false } : options, ...rest);
net.Socket.prototype.setKeepAlive = function () {
  return this;
};
