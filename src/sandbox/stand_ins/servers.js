// Node's HTTP server checks its connections every 30 s, which would pass for a timer of the skill's own.
const { Server } = require("node:net");

const listen = Server.prototype.listen;
Server.prototype.listen = function (...args) {
  this.once("listening", () => {
    const keys = Object.getOwnPropertySymbols(this);
    const check = keys.find((key) => key.description === "http.server.connectionsCheckingInterval");
    if (check) clearInterval(this[check]);
  });
  return listen.apply(this, args);
};
